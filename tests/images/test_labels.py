"""Class folders, lists and CSVs."""

import pytest

from adapt.drawn import touch
from mldan.errors import UserError
from mldan.images.labels import read_labels
from mldan.plan.layout import Layout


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
        (b"a.png,1,cat\nb.png,2,dog\n", "2 .1, 2.; 3 .cat, dog.*--label-column 2"),
        (b"path,label,class\na.png,x,cat\nb.png,x,dog\n", "several columns"),
        (b"a.png 1.0 mono\nb.png 0.0 poly\n", "several columns"),
        (b'path,label\na.png,"cat\nb.png,dog\n', "line 2: a quote is not closed"),
        (b'path,label\na.png,"cat\nb.png,dog"\n', "line 2: a quote is not closed"),
        (b'path,label\na.png,cat\nb.png,dog"\n', "line 3: .* stray quote"),
        (b"path,cat,dog\na.png,1,0\nb.png,1,1\n", "line 3: the image has several classes"),
        (b"path,cat,dog\na.png,1,0\nb.png,0,0\n", "line 3: b.png has no label"),
        ("a.png,cat\n".encode("utf-16"), "CSV UTF-8"),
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
        (["cat/a.png", "dog/b.png", "unlabelled/c.png"], r"splits \(unlabelled"),
        (["batch1/a.png", "batch2/b.png"], "look like batches"),
        (["Cat/a.png", "cat/b.png", "dog/c.png"], "one name in several ways"),
        (["cat/a.txt"], "holds no images"),
    ],
)
def test_folders_that_would_give_wrong_labels_are_refused(files, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_labels(touch(tmp_path, *files))


@pytest.mark.parametrize(
    "names", [["train", "bus", "car"], ["valid", "invalid"], ["A", "a"], ["class_0", "class_1"]]
)
def test_classes_that_only_look_like_something_else(names, tmp_path):
    assert list(read(touch(tmp_path, *(f"{n}/a.png" for n in names)), tmp_path).values()) == sorted(
        names
    )


def test_spellings_of_one_number_or_word_are_one_class(tmp_path):
    spelled = ["1", "1.0", "01", "1", "10", "0.5", "Cat", "cat", "cat."]
    touch(tmp_path, *(f"{n}.png" for n in range(len(spelled))))
    (tmp_path / "l.csv").write_text("".join(f"{n}.png,{s}\n" for n, s in enumerate(spelled)))
    assert list(read_labels(tmp_path / "l.csv").values()) == [*"1111", "10", "0.5", *["Cat"] * 3]


def test_a_table_that_contradicts_the_folders_is_refused(tmp_path):
    touch(tmp_path, "x/a.png", "x/b.png", "y/c.png")
    (tmp_path / "labels.csv").write_text("path,label\nx/a.png,cat\nx/b.png,dog\ny/c.png,dog\n")
    with pytest.raises(UserError, match="Give that file in place of the folder"):
        read_labels(tmp_path)


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    touch(tmp_path, "a/1.png", "b/1.png", "c/1.png")
    monkeypatch.setattr("mldan.images.labels.MOST_CLASSES", 2)
    with pytest.raises(UserError, match="3 classes, more than the limit of 2"):
        read_labels(tmp_path)
    monkeypatch.setattr("mldan.images.find.MOST_IMAGES", 2)
    with pytest.raises(UserError, match="limit of 2 images"):
        read_labels(tmp_path)


def test_ids_that_two_folders_have_are_refused_and_the_advice_works(tmp_path):
    touch(tmp_path, "train/007.jpg", "test/7.jpg")
    (tmp_path / "l.csv").write_text("id,label\n7,cat\n")
    with pytest.raises(UserError, match=r"could be any of .* --images"):
        read_labels(tmp_path / "l.csv")
    found = read_labels(tmp_path / "l.csv", Layout(images=tmp_path / "train"))
    assert found == {tmp_path / "train/007.jpg": "cat"}


def test_a_table_of_something_else_leaves_the_folders_as_the_classes(tmp_path):
    touch(tmp_path, "x/a.png", "x/b.png", "y/c.png")
    (tmp_path / "sizes.csv").write_text("path,width\nx/a.png,1\nx/b.png,2\ny/c.png,2\n")
    assert list(read_labels(tmp_path).values()) == ["x", "x", "y"]
