"""Datasets with a test split as image files: MNIST-M, DomainNet and a user's own."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mldan.datasets import arrays
from mldan.datasets.manifest import digest_on_disk
from mldan.datasets.prepare import add
from mldan.errors import UserError
from mldan.plan import catalogue
from mldan.plan.planner import Plan
from mldan.plan.study import load_study
from mldan.stages.dataset import ensure
from workflow.studies import draw_shapes


def draw(path, brightness):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (brightness,) * 3).save(path, "PNG")


def shrink(monkeypatch, name, code, images, test_images, **changes):
    info = catalogue.built_in()[name]
    counts = {"images": images, "test_images": test_images, "reference": None}
    domains = info.domains | {code: info.domains[code].model_copy(update=counts)}
    smaller = info.model_copy(update={"domains": domains, **changes})
    monkeypatch.setitem(catalogue.built_in(), name, smaller)


def stored(study, name, code, split):
    """Each image's brightness, with its label."""
    where = (study, name, code, split)
    pairs = zip(arrays.images(*where, 16)[:, 0, 0, 0], arrays.labels(*where), strict=True)
    return {int(brightness): int(label) for brightness, label in pairs}


def test_mnist_m_takes_its_labels_from_its_lists(monkeypatch):
    shrink(monkeypatch, "digits", "MM", 10, 10)
    for split, first in (("train", 0), ("test", 100)):
        for number in range(10):
            draw(f"copy/mnist_m_{split}/{number:08}.png", first + number)
        lines = "".join(f"{number:08}.png {9 - number}\n" for number in range(10))
        Path(f"copy/mnist_m_{split}_labels.txt").write_text(lines)
    add(study := load_study(), "digits", Path("copy"))
    assert stored(study, "digits", "MM", "test") == {100 + n: 9 - n for n in range(10)}


@pytest.mark.parametrize("packed", [False, True])
def test_domainnet_is_split_by_its_lists_and_a_split_may_lack_a_class(monkeypatch, packed):
    shrink(monkeypatch, "domainnet", "pnt", 2, 2, classes=("axe", "syringe", "t-shirt"))
    listed = {"train": {"axe": 1, "syringe": 2}, "test": {"axe": 3, "t-shirt": 4}}
    draw("copy/painting/axe/unlisted.jpg", 5)
    for name, number in (pair for images in listed.values() for pair in images.items()):
        draw(f"copy/painting/{name}/{number}.jpg", number)
    if packed:
        shutil.make_archive("copy/painting", "zip", "copy", "painting")
        shutil.rmtree("copy/painting")
    with pytest.raises(UserError, match=r"painting_train\.txt is missing"):
        add(study := load_study(), "domainnet", Path("copy"))
    for split, images in listed.items():
        lines = "".join(f"painting/{name}/{number}.jpg 0\n" for name, number in images.items())
        Path(f"copy/painting_{split}.txt").write_text(lines)
    add(study, "domainnet", Path("copy"))
    assert stored(study, "domainnet", "pnt", "train") == {1: 0, 2: 1}
    assert stored(study, "domainnet", "pnt", "test") == {3: 0, 4: 2}


def test_an_own_benchmark_has_its_tasks_and_a_test_split_from_one_label_file():
    for seed, name in enumerate("ABC"):
        draw_shapes(Path(name), seed)
    rows = [
        f"{p},{p.parent.name},{'test' if p.stem == '0' else 'fit'}"
        for p in Path("C").rglob("*.png")
    ]
    Path("c.csv").write_text("\n".join(["path,label,part", *rows]))
    own = {
        "domains": {"A": "A", "B": "B", "C": "c.csv"},
        "tests": {"C": "c.csv"},
        "layouts": {"C": {"where": "part=fit"}, "C.test": {"where": "part=test"}},
        "tasks": ["B+A-C", "A-C"],
    }
    study = load_study({"preset": "frozen", "benchmarks": {"pacs": own}})
    assert [c.label for c in Plan(study).tables["benchmark_pacs"].columns] == [
        "A+B-C",
        "A-C",
        "avg",
    ]
    ensure(study, "pacs", ["A", "C"])
    counts = [np.bincount(arrays.labels(study, "pacs", "C", s)).tolist() for s in arrays.SPLITS]
    assert counts == [[3, 3], [1, 1]]
    assert [arrays.has_test_split(study, "pacs", code) for code in "AC"] == [False, True]
    before = digest_on_disk(study, "pacs", ["C"])
    Image.fromarray(np.random.default_rng(9).integers(99, size=(28, 28), dtype=np.uint8)).save(
        "C/dark/0.png"
    )
    assert digest_on_disk(study, "pacs", ["C"]) != before
