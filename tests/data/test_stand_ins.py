"""Stand-in images under the benchmarks' true file names. Their numbers mean nothing."""

import csv
import gzip
import io
import json
import shutil
import subprocess
import sys
import zlib
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from data.samples import as_tar, as_zip, image
from mldan.datasets import arrays, lists
from mldan.datasets.prepare import add
from mldan.plan.catalogue import built_in
from mldan.plan.study import load_study, template_dir

LISTS = {
    "office31": {"A": "amazon", "D": "dslr", "W": "webcam"},
    "office-home": {"Ar": "Art", "Cl": "Clipart", "Pr": "Product", "Rw": "Real_World"},
    "imageclef": {"I": "i", "P": "p", "C": "c"},
    "visda": {"Real": "validation"},
    "birds31": {"C": "cub", "I": "inat2017", "N": "nabirds"},
}
TABLES = ["table_05", "table_06", "table_07", "table_09", "table_10"]
SHORTENED = {
    "seeds": 0,
    "device": "cpu",
    "set": {"steps": 2, "history": 1, "resize": 32, "crop": 32, "batch_size": 6, "mining_pool": 8},
    "noise": {"images": 4},
}


def true_rows(real_data, name, code):
    text = gzip.decompress(
        (real_data / "lists" / name / f"{LISTS[name][code]}.txt.gz").read_bytes()
    )
    rows = (line.split() for line in text.decode().splitlines())
    return [(path.replace("Real_World", "Real World"), int(label)) for path, label in rows]


@pytest.mark.parametrize(
    "name", ["office-home", "imageclef", "birds31", pytest.param("visda", marks=pytest.mark.slow)]
)
def test_every_true_name_is_taken_in_under_its_class(real_data, study, tmp_path, name):
    rows = {code: true_rows(real_data, name, code) for code in LISTS[name]}
    files = dict.fromkeys((path for each in rows.values() for path, _ in each), image(0, "PPM", 1))
    info = built_in()[name]
    if info.layout == "listed":
        add(study, name, real_data / "lists" / name)
    add(study, name, as_zip(tmp_path / "stand-ins.zip", files))
    classes = arrays.classes(study, name)
    for code, each in rows.items():
        expected = Counter(
            classes[label] if info.layout == "listed" else path.split("/")[-2]
            for path, label in each
        )
        assert Counter(classes[n] for n in arrays.labels(study, name, code, "train")) == expected


def stand_in(path, label):
    """Its class's pattern, which the check of the pretrained weights must be able to tell."""
    pattern = np.random.default_rng(label).integers(240, size=(4, 4, 3)).repeat(8, 0).repeat(8, 1)
    grain = np.random.default_rng(zlib.crc32(path.encode())).integers(8, size=(32, 32, 3))
    file = io.BytesIO()
    Image.fromarray((pattern + grain).astype(np.uint8)).save(file, "JPEG")
    return file.getvalue()


def few_rows(real_data, name):
    """Two images of each class in each domain."""
    rows = {}
    for code in LISTS[name]:
        by_label = {}
        for path, label in true_rows(real_data, name, code):
            by_label.setdefault(label, []).append((path, label))
        rows[code] = [row for each in by_label.values() for row in each[:2]]
    if name == "visda":  # The list of the synthetic images is not at hand.
        rows["Syn"] = [
            (f"train/{path.split('/')[1]}/src_{index}.png", label)
            for index, (path, label) in enumerate(rows["Real"])
        ]
    return rows


@pytest.fixture
def workflow(real_data, revise, tmp_path, monkeypatch):
    """A study that holds stand-ins, and whose tables are those of the other benchmarks."""
    for folder in ("config", "workflow", "profiles"):
        shutil.copytree(template_dir() / folder, tmp_path / folder)
    shutil.copy(template_dir() / "Snakefile", tmp_path)
    for table in (tmp_path / "config" / "tables").iterdir():
        if table.stem not in TABLES:
            table.unlink()
    (tmp_path / "config" / "config.yaml").write_text(json.dumps(SHORTENED))
    monkeypatch.chdir(tmp_path)
    for name in ("office31", "office-home", "imageclef", "visda"):
        files, domains = {}, {}
        for code, rows in few_rows(real_data, name).items():
            files |= {path: stand_in(path, label) for path, label in rows}
            domains[code] = {"images": len(rows), "reference": None}
            if name == "imageclef":
                text = files[f"{code}.txt"] = "".join(f"{p} {n}\n" for p, n in rows).encode()
                domains[code]["file_list"] = {
                    "name": code,
                    "digest": lists.digest(lists.parse(text)),
                }
        revise(name, domains=domains)
        add(load_study(), name, as_tar(tmp_path / f"{name}.tgz", files))
    return tmp_path


def train_most_in_this_process():
    """A fully fine-tuned run gets a process of its own, whose start is most of its cost here."""
    from mldan.jobs.worker import do_list

    from mldan.plan.planner import Plan, evaluations_of, runs_of

    plan = Plan(load_study({"preset": "paper"}))
    tables = plan.targets["all_tables"]
    tasks_left = {"Syn-Real", "P-I", "Ar-Cl"}

    def is_left(run):
        return run.task in tasks_left and run.method == "ml-dan"

    runs = [run for run in runs_of(tables) if not is_left(run)]
    do_list(plan, runs, [each for each in evaluations_of(tables) if not is_left(each.run)], 1)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["frozen", "paper"])
def test_stand_ins_fill_the_tables(workflow, preset):
    if preset == "paper":
        train_most_in_this_process()
    command = ["snakemake", "--cores", "1", "all_tables", "--config", f"preset={preset}"]
    done = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    for table in TABLES:
        path = workflow / "report" / preset / "tables" / f"{table}.csv"
        cells = list(csv.DictReader(path.read_text().splitlines()))
        assert cells
        assert [cell for cell in cells if not cell["mean"]] == []
        assert path.with_suffix(".tex").exists()
    records = [json.loads(p.read_text()) for p in (workflow / "results").rglob("visda/**/*.json")]
    assert {record["metric"] for record in records if "metric" in record} == {"per-class"}
