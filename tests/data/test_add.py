"""`mldan data add` on datasets laid out in class folders."""

import os
import subprocess
import sys
import tarfile

import pytest

from data.samples import (
    CLASSES,
    as_folder,
    as_parquet,
    as_tar,
    as_zip,
    contents,
    image,
    office,
)
from mldan.datasets import arrays
from mldan.datasets.manifest import digest_on_disk
from mldan.datasets.prepare import add, how_to_supply
from mldan.errors import UserError
from mldan.stages.dataset import ensure

pytestmark = pytest.mark.usefixtures("small_office")
STRAY = {
    ".DS_Store": b"x",
    "amazon/images/.ipynb_checkpoints/a.png": image(1),
    "amazon/images/mug/._frame_0.png": b"x",
    "amazon/images/mug/Thumbs.db": b"x",
    "__MACOSX/amazon/images/mug/a.png": b"x",
    "caltech/mug/a.png": image(2),
}


def shouting(files):
    return {name.upper().replace("BACK_PACK", "Back Pack"): data for name, data in files.items()}


LAYOUTS = {
    "official": lambda to: [as_tar(to / "a.tar.gz", office())],
    "reversed": lambda to: [as_tar(to / "a.tar.xz", dict(reversed(office().items())), "w:xz")],
    "no images level": lambda to: [as_zip(to / "a.zip", office("x/{domain}/{label}/{index}.jpg"))],
    "backslashes": lambda to: [as_zip(to / "a.zip", office("{domain}\\{label}\\{index}.png"))],
    "dot prefix": lambda to: [as_tar(to / "a.tar", office("./{domain}/{label}/{index}.png"), "w")],
    "misnamed": lambda to: [as_tar(to / "a.zip", office(), "w")],
    "stray files": lambda to: [as_folder(to / ".hidden" / "copy", office() | STRAY)],
    "stray entries": lambda to: [as_zip(to / "a.zip", office() | STRAY)],
    "other spelling": lambda to: [as_folder(to / "copy", shouting(office()))],
    "a domain at a time": lambda to: [
        as_folder(to / "copy", office()) / "amazon",
        to / "copy" / "dslr" / "images",
        as_tar(to / "webcam.tgz", office("images/{label}/{index}.png", "W")),
    ],
}


@pytest.fixture
def added(study, tmp_path):
    add(study, "office31", as_folder(tmp_path / "first", office()))
    return study


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_stored_as_the_same_bytes(added, new_study, tmp_path, layout):
    other = new_study("other")
    for path in LAYOUTS[layout](tmp_path):
        add(other, "office31", path)
    assert contents(other.data_dir) == contents(added.data_dir)
    assert len(contents(other.data_dir)) == 4


def test_a_parquet_copy_has_the_same_digest(added, new_study, tmp_path):
    pytest.importorskip("pyarrow")
    names = {"domain": ["webcam", "amazon", "dslr"], "label": CLASSES[::-1]}
    rows = [name.split("/") for name in office()]
    columns = {
        "image": list(office().values()),
        "domain": [names["domain"].index(row[0]) for row in rows],
        "label": [names["label"].index(row[2]) for row in rows],
    }
    other = new_study("other")
    add(other, "office31", as_parquet(tmp_path / "train-0.parquet", columns, names))
    assert contents(other.data_dir) == contents(added.data_dir)


def test_a_folder_of_published_archives(revise, study, tmp_path):
    revise("office31", sources=[{"url": "", "files": {"amazon.tgz": None, "dslr.tgz": None}}])
    as_tar(tmp_path / "amazon.tgz", office(codes="A"))
    as_tar(tmp_path / "dslr.tgz", office(codes="D"))
    add(study, "office31", tmp_path)
    assert digest_on_disk(study, "office31", ["A", "D"])
    assert digest_on_disk(study, "office31", ["A", "W"]) is None


def test_a_domain_folder_of_another_name_needs_the_option(study, tmp_path):
    path = as_folder(tmp_path / "shop", office("{label}/{index}.png", "A"))
    with pytest.raises(UserError, match="--domain A"):
        add(study, "office31", path)
    add(study, "office31", path, "A")
    assert arrays.labels(study, "office31", "A", "train").shape == (6,)


def test_visda_has_a_class_and_a_split_named_train(revise, study, tmp_path):
    revise("visda", each={"images": 2}, classes=["car", "train"])
    names = ["train/car", "train/train", "validation/car", "validation/train", "test/trunk01"]
    path = as_folder(tmp_path / "train", {f"{name}/a.png": image(name) for name in names})
    add(study, "visda", path)
    for code in ("Syn", "Real"):
        assert sorted(arrays.labels(study, "visda", code, "train")) == [0, 1]


def test_the_users_copy_is_untouched(added, tmp_path):
    assert contents(tmp_path / "first") == office()


def test_a_task_depends_on_its_own_domains_images_and_labels(added, tmp_path):
    def digests():
        return [digest_on_disk(added, "office31", pair) for pair in ("AD", "AW", "WA")]

    before, pixels = digests(), arrays.images(added, "office31", "W", "train", 8)
    files = office()
    bike, mug = "webcam/images/bike/frame_0.png", "webcam/images/mug/frame_0.png"
    files[bike], files[mug] = files[mug], files[bike]
    add(added, "office31", as_zip(tmp_path / "relabelled.zip", files))
    relabelled = digests()
    assert (arrays.images(added, "office31", "W", "train", 8) == pixels).all()
    add(added, "office31", as_zip(tmp_path / "other.zip", files | {mug: image("other")}))
    assert before[0] == relabelled[0] == digests()[0]
    assert len({before[1], relabelled[1], digests()[1]}) == 3
    assert before[1] == before[2]
    assert len(contents(added.data_dir)) == 4


def without(part):
    return {name: data for name, data in office().items() if part not in name}


MUG = "dslr/images/mug/frame_0.png"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (without(MUG), "domain D .*found 5 images, but the benchmark has 6"),
        (without("dslr/images/mug"), "missing classes: mug"),
        (office() | {"dslr/images/cat/a.png": image(0)}, "extra classes: cat"),
        (office() | {MUG: b""}, f"cannot be read: .*{MUG}"),
        (office() | {MUG: image(0, "JPEG", 64)[:-900]}, f"cannot be read: .*{MUG}"),
        (office() | {"../outside.txt": b"x"}, r"'\.\./outside.txt' points outside"),
        (office() | {"/outside.txt": b"x"}, "'/outside.txt' points outside"),
        ({"notes.txt": b"x"}, "Found no images of Office-31 .* amazon, dslr, webcam"),
    ],
)
@pytest.mark.parametrize("pack", [as_tar, as_zip])
def test_a_bad_copy_is_refused_and_nothing_is_lost(added, tmp_path, pack, files, message):
    before = contents(added.data_dir)
    changed = {"amazon/images/mug/frame_0.png": image("new")} if len(files) > 1 else {}
    with pytest.raises(UserError, match=message):
        add(added, "office31", pack(tmp_path / "bad", files | changed))
    assert contents(added.data_dir) == before
    assert not (added.cache_dir / "staging" / "office31").exists()


def test_a_link_out_of_the_archive_is_refused(study, tmp_path):
    with tarfile.open(as_tar(tmp_path / "a.tar", office(), "w"), "a") as archive:
        link = tarfile.TarInfo("amazon/link")
        link.type, link.linkname = tarfile.SYMTYPE, "../../elsewhere"
        archive.addfile(link)
    with pytest.raises(UserError, match="'amazon/link' points outside"):
        add(study, "office31", tmp_path / "a.tar")


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
@pytest.mark.parametrize(("pack", "name"), [(as_tar, "a.tgz"), (as_zip, "a.zip")])
def test_a_cut_off_archive_is_refused_by_name(study, tmp_path, pack, name, share):
    path = pack(tmp_path / name, office())
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(UserError, match=f"{name} is cut off"):
        add(study, "office31", path)
    assert not study.data_dir.exists()


def test_a_saved_quota_page_is_refused_by_name(study, tmp_path):
    as_folder(tmp_path, {"a.tar.gz": b"<!DOCTYPE html><title>Quota exceeded</title>"})
    with pytest.raises(UserError, match=r"a\.tar\.gz is a web page"):
        add(study, "office31", tmp_path / "a.tar.gz")


def test_a_copy_unlike_the_reference_is_taken_with_a_warning(revise, study, tmp_path, capsys):
    revise("office31", domains={"D": {"reference": "0123"}})
    add(study, "office31", as_folder(tmp_path / "copy", office()))
    assert "domain D has the right classes and counts, but other" in capsys.readouterr().err


def test_a_missing_dataset_names_the_command_for_this_study(study):
    command = how_to_supply(study, "office31")
    assert command.startswith(f"mldan data add office31 PATH --config data_dir={study.data_dir}")
    with pytest.raises(UserError, match=r"lacks A \(Amazon\)") as error:
        ensure(study, "office31", ["A"])
    assert str(error.value).endswith(command)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["office-31", "."], "Did you mean 'office31'?"),
        (["office31", "nowhere"], "nowhere does not exist"),
        (["office31", ".", "--domain", "X"], "unknown domain 'X'"),
        (["demo", "."], "nothing to add"),
    ],
)
def test_the_command_fails_in_one_line(tmp_path, arguments, message):
    command = [sys.executable, "-m", "mldan", "data", "add", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_adding_needs_no_heavy_library():
    heavy = {"torch", "requests", "sklearn", "scipy", "h5py", "matplotlib", "pandas"}
    script = "import sys, mldan.cli.app, mldan.datasets.prepare; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "mldan.datasets.prepare" in loaded
    assert not heavy.intersection(loaded)
