import shutil

import yaml
from PIL import Image

from mldan.datasets.manifest import digest_on_disk
from mldan.stages.dataset import ensure


def test_pictures_show_where_there_is_data_and_no_other_file_depends_on_it(
    study, own_config, tmp_path
):
    domains = {"S": tmp_path / "images/S", "T": tmp_path / "images/T"}
    for red, folder in enumerate(domains.values()):
        for green, name in enumerate(["back_pack", "bike"]):
            (folder / name).mkdir(parents=True)
            for blue in range(3):
                colour = (200 * red, 100 * green, 50 * blue)
                Image.new("RGB", (20, 20), colour).save(folder / name / f"{blue}.png")
    table = yaml.safe_load((own_config / "tables/table_09.yaml").read_text())
    table["columns"] = [{"dataset": "own", "tasks": ["S-T"]}]
    (own_config / "tables/table_09.yaml").write_text(yaml.safe_dump(table))
    made = study(benchmarks={"own": {"domains": domains}})
    ensure(made.plan.study, "own", list(domains))
    made.data = digest_on_disk(made.plan.study, "own", domains)
    made.train("table_09").evaluate("table_09").build("table_09", page=True)

    pictures = list((made.report / "pictures").iterdir())
    assert [Image.open(path).getpixel((0, 0))[0] for path in pictures] == [200] * 3
    assert 'alt="image 1 of T"' in made.text("index.html")
    assert made.cells("table_09")["ML-DAN", "S-T farthest positive"]["mean"] == "0.625"
    with_data = made.text("tables/table_09.tex")

    for folder in ("images", "data", "report"):
        shutil.rmtree(tmp_path / folder)
    made.build("table_09", page=True)
    assert not (made.report / "pictures").exists()
    assert "<i>image 1 of T</i>" in made.text("index.html")
    assert made.text("tables/table_09.tex") == with_data


def test_no_anchor_is_a_reason_of_its_own(study):
    made = study().train("table_09", changes=lambda run: {"confusions": []})
    made.evaluate("table_09").build("table_09")
    assert "no anchor" in made.cells("table_09")["DA", "D-A mean nearest negative"]["note"]
