"""The catalogue and the readers against real data and the benchmarks' true file lists."""

import gzip

import numpy as np
import pytest

from data.samples import as_folder, as_tar, as_zip, contents
from mldan.datasets import arrays, digits, lists
from mldan.datasets.manifest import digest_on_disk
from mldan.datasets.prepare import add
from mldan.plan.catalogue import built_in


def test_office31_has_one_digest_in_three_layouts(real_data, new_study, tmp_path, capsys):
    files = contents(real_data / "office31")
    flat = {f"OFFICE31/{name.replace('/images', '')}": files[name] for name in sorted(files)[::-1]}
    stray = {".DS_Store": b"x", "dslr/images/mug/._a.jpg": b"x", "dslr/images/.git/a.jpg": b"x"}
    copies = [
        as_tar(tmp_path / "domain_adaptation_images.tar.gz", files),
        as_zip(tmp_path / "OFFICE31.zip", flat),
        as_folder(tmp_path / "folder", files | stray),
    ]
    digests = set()
    for index, copy in enumerate(copies):
        study = new_study(f"study{index}")
        add(study, "office31", copy)
        digests.add(digest_on_disk(study, "office31", "ADW"))
    assert len(digests) == 1
    assert None not in digests
    assert "Warning" not in capsys.readouterr().err  # So they equal the catalogue's reference.
    assert np.bincount(arrays.labels(study, "office31", "D", "train")).min() == 7


def test_mnist_and_usps_have_their_known_class_sizes(real_data, study):
    add(study, "digits", real_data / "digits")
    known = {
        ("M", "train"): [5923, 6742, 5958, 6131, 5842, 5421, 5918, 6265, 5851, 5949],
        ("M", "test"): [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009],
        ("U", "train"): [1194, 1005, 731, 658, 652, 556, 664, 645, 542, 644],
        ("U", "test"): [359, 264, 198, 166, 200, 160, 170, 147, 166, 177],
    }
    for (code, split), sizes in known.items():
        assert np.bincount(arrays.labels(study, "digits", code, split)).tolist() == sizes
    assert digest_on_disk(study, "digits", ["M", "U"])
    assert digest_on_disk(study, "digits", ["S", "M"]) is None
    for code in "MU":  # Labels still belong to their images: the class means tell them apart.
        images = arrays.images(study, "digits", code, "test", 16)[..., 0].reshape(-1, 256)
        labels = arrays.labels(study, "digits", code, "test")
        means = np.stack([images[labels == digit].mean(0) for digit in range(10)])
        nearest = (2 * images.astype(float) @ means.T - (means**2).sum(1)).argmax(1)
        assert (nearest == labels).mean() > 0.75


def test_two_real_forms_of_usps_give_the_same_bytes(real_data):
    folder = real_data / "digits" / "usps"
    table = digits._usps_table(gzip.decompress((folder / "zip.test.gz").read_bytes()))
    hdf5 = digits._usps_hdf5("test")((folder / "usps.h5").read_bytes())
    assert (table[0] == hdf5[0]).all()
    assert (table[1] == hdf5[1]).all()


@pytest.mark.parametrize(
    ("name", "stems"),
    [
        ("office31", {"A": "amazon", "D": "dslr", "W": "webcam"}),
        ("office-home", {"Ar": "Art", "Cl": "Clipart", "Pr": "Product", "Rw": "Real_World"}),
        ("visda", {"Real": "validation"}),
        ("birds31", {"I": "inat2017"}),
    ],
)
def test_counts_and_classes_are_those_of_the_true_lists(real_data, name, stems):
    info = built_in()[name]
    for code, stem in stems.items():
        text = gzip.decompress((real_data / "lists" / name / f"{stem}.txt.gz").read_bytes())
        rows = [line.split() for line in text.decode().splitlines()]
        assert len(rows) == info.domains[code].images
        assert sorted({path.split("/")[-2] for path, _ in rows}) == list(info.classes)
        if info.layout == "listed":
            assert all(path.split("/")[-2] == info.classes[int(label)] for path, label in rows)


@pytest.mark.parametrize(
    ("name", "folder"),
    [("birds31", "birds31"), ("imageclef", "imageclef"), ("imageclef", "imageclef/original")],
)
def test_the_true_lists_are_recognised(real_data, study, name, folder):
    add(study, name, real_data / "lists" / folder)
    info = built_in()[name]
    counts = {code: len(rows) for code, rows in lists.kept(study, info).items()}
    assert counts == {code: domain.images for code, domain in info.domains.items()}
