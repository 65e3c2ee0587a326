"""Class folders, lists and CSVs."""

import pytest

from adapt.drawn import touch
from mldan.errors import UserError
from mldan.images.label_files import read_labels


def read(given, root):
    return {path.relative_to(root).as_posix(): name for path, name in read_labels(given).items()}


@pytest.mark.parametrize(
    "text",
    [
        "my photos/é 1.JPG tabby cat\nb.png dog\n",
        "# my labels\npath label\nmy photos/é 1.JPG \t tabby cat\n\n  b.png   dog  ",
        '"my photos/é 1.JPG" "tabby cat"\nb.png dog\n',
        "my photos/é 1.JPG,tabby\xa0cat\nb.png,dog\nb.png,dog\n",
        "\ufeffPath;Label\r\nmy photos\\é 1.JPG;tabby cat\r\n;\r\nb.png;dog\r\n",
        "sep=;\nfile;class\nmy photos/e\u0301 1.JPG;tabby cat\nb.png;dog\n",
        'Survey,,,\n,,,\n,Label,id,File name\n,"tabby cat",1,my photos/é 1.JPG\n,dog,2,b.png\n',
        "path\tlabel\tnote\nmy photos/é 1.JPG\ttabby cat\ta, b\nb.png\tdog\t\n",
    ],
)
def test_lists_and_tables_read_alike(text, tmp_path):
    touch(tmp_path, "my photos/é 1.JPG", "b.png")
    (tmp_path / "labels").write_bytes(text.encode())
    assert read(tmp_path / "labels", tmp_path) == {"my photos/é 1.JPG": "tabby cat", "b.png": "dog"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "names no images"),
        (b"a.png,cat\nb.png,\n", "line 2: b.png has no label"),
        (b"a.png\nb.png\n", "line 1: a.png has no label"),
        (b"a.png cat\nb.png\n", "line 2: b.png has no label"),
        (b"a.png cat\na.png dog\n", "line 2: a.png is both 'cat' and 'dog'"),
        (b"c.dng,cat\na.png,cat\n", "line 1: 'c.dng' is not the path of an image"),
        (b"a.png,1,cat\nb.png,2,dog\n", "none is headed 'label'"),
        (b"path,label\na.png,cat\nb.png,dog, big\n", "line 3: more cells than headings"),
        (b"x/a.png cat\n", "None of the images"),
        ("a.png,café\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(content, message, tmp_path):
    touch(tmp_path, "a.png", "b.png")
    (tmp_path / "labels").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_labels(tmp_path / "labels")


def test_extra_levels_and_hidden_files_make_no_classes(tmp_path, capsys):
    images = ("images/cafe\u0301/a.HEIC", "images/dog/old/b.Jpeg")
    touch(tmp_path, *images, "images/.cache/c.png", "images/dog/._b.png", "images/cow/notes.txt")
    assert read(tmp_path, tmp_path) == dict(zip(images, ["café", "dog"], strict=True))
    said = capsys.readouterr().err
    assert "notes.txt" in said
    assert f"not classes: {tmp_path / 'images/cow'}" in said


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.png", "b.png"], "fewer than two classes"),
        (["cat/a.png", "cat/b.png"], "fewer than two classes"),
        (["cat/a.png", "dog/b.png", "c.png"], "outside any class folder"),
        (["train/cat/a.png", "train/dog/b.png", "val/cat/c.png"], "Did you mean .*train"),
        (["cat/a.txt"], "holds no images"),
    ],
)
def test_folders_that_would_give_wrong_labels_are_refused(files, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_labels(touch(tmp_path, *files))
