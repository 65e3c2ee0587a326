"""Datasets that are defined by file lists."""

import pytest

from data.samples import as_folder, as_tar, as_zip, contents, image
from mldan.datasets import arrays, lists
from mldan.datasets.prepare import add
from mldan.errors import UserError
from mldan.stages.dataset import ensure

# As in Pascal VOC's list, one image has two labels.
LIST = b"/home/x y/c/a.jpg 0\n/home/x y/c/b.JPEG 1\n/home/x y/c/c.jpg 1\n/home/x y/c/c.jpg 0\n"
FLAT = {f"c/{name}": image(name) for name in ("a.jpg", "b.JPEG", "c.jpg")}
OTHERS = {"b/a.jpg": image("Bing"), "c/unlisted.jpg": b"never read", "notes.txt": b"\xff"}


@pytest.fixture(autouse=True)
def small_lists(revise):
    file_list = {"name": "c_list.txt", "digest": lists.digest(lists.parse(LIST))}
    for name in ("imageclef", "birds31"):
        revise(name, domains={"C": {"images": 4, "file_list": file_list}}, classes=["bike", "bus"])


def test_labels_come_from_the_list_in_the_archive(study, tmp_path):
    add(study, "imageclef", as_zip(tmp_path / "a.zip", OTHERS | FLAT | {"list/cList.txt": LIST}))
    images = arrays.images(study, "imageclef", "C", "train", 8)
    labels = arrays.labels(study, "imageclef", "C", "train")
    assert sorted(labels) == [0, 0, 1, 1]
    assert len({pixels.tobytes() for pixels in images}) == 3
    assert len({(pixels.tobytes(), n) for pixels, n in zip(images, labels, strict=True)}) == 4


def test_a_copy_in_class_folders_needs_no_list_and_is_stored_alike(new_study, tmp_path):
    listed, in_folders = new_study("listed"), new_study("folders")
    add(listed, "imageclef", as_zip(tmp_path / "a.zip", FLAT | {"c.txt": LIST}))
    places = {"bike/1": "a.jpg", "bus/2": "b.JPEG", "bus/3": "c.jpg", "bike/4": "c.jpg"}
    files = {f"c/{place}.jpg": image(name) for place, name in places.items()}
    add(in_folders, "imageclef", as_folder(tmp_path / "copy", files))
    assert contents(in_folders.data_dir) == contents(listed.data_dir)


def test_only_listed_members_are_taken_after_the_list_is_supplied(study, tmp_path):
    files = {f"CUB/images/001/{name[2:]}": data for name, data in FLAT.items()}
    archive = as_tar(tmp_path / "cub.tgz", files | {"CUB/images/002/z.jpg": b"never read"})
    with pytest.raises(UserError, match=r"list of domain C cannot be had .*c_list\.txt"):
        add(study, "birds31", archive)
    saved = b"\xef\xbb\xbf" + LIST.replace(b"\n", b"\r\n\r\n").replace(b"/", b"\\")
    add(study, "birds31", as_folder(tmp_path, {"saved.txt": saved}) / "saved.txt")
    add(study, "birds31", archive)
    assert len(arrays.labels(study, "birds31", "C", "train")) == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"c/a.jpg": image(0), "c.txt": LIST}, "2 of the 3 listed files are missing: b.jpeg, c"),
        (FLAT | {"c/old/a.jpg": image(0), "c.txt": LIST}, "differ"),
        (FLAT | {"c_list.txt": LIST.replace(b"a.jpg 0", b"a.jpg 1")}, "list of domain C"),
    ],
)
def test_a_copy_that_does_not_fit_its_list_is_refused(study, tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        add(study, "imageclef", as_folder(tmp_path / "copy", files))


def test_huge_and_consent_bound_archives_are_left_to_the_user(study):
    with pytest.raises(UserError, match=r"(?s)186 GB.*accept its terms.*data add birds31") as error:
        ensure(study, "birds31", ["I", "N"])
    assert "MLDAN_OFFLINE" not in str(error.value)  # No download was even tried.
