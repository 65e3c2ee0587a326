"""Random trees and label files: the reader gives the intended classes, or a plain error."""

import csv
import io
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from adapt.drawn import touch
from mldan.errors import UserError
from mldan.images.labels import read_labels

CLASSES = st.lists(
    st.sampled_from(
        [
            "cat",
            "dog",
            "desk lamp",
            "café",
            "train",
            "0",
            "7",
            "0.5",
            "a,b",
            "x;y",
            "class_1",
            '5" nail',
        ]
    ),
    min_size=2,
    max_size=4,
    unique=True,
)
# Folders that are no classes. Every class is spread over those of a level.
LEVELS = st.sampled_from(
    [
        *([], ["images"], ["site1", "site2"], ["batch_a", "batch_b"], ["north", "south"]),
        *(["train", "val"], ["train_images", "test_images"], ["2026-01-02", "2026-01-03"]),
    ]
)
MANY = settings(max_examples=200)


def outcome(given, intended):
    try:
        found = read_labels(given)
    except UserError:
        return "refused"
    assert found == intended
    return "read"


def test_folder_trees():
    outcomes = []

    @MANY
    @given(CLASSES, LEVELS, LEVELS, st.sampled_from(["", ".DS_Store", "notes.txt", ".git/x.png"]))
    def check(classes, above, below, clutter):
        with tempfile.TemporaryDirectory() as folder:
            intended = {
                Path(folder, outer, name, inner, f"{number}.jpg"): name
                for outer in above or [""]
                for name in classes
                for inner in below or [""]
                for number in range(2)
            }
            touch(Path(folder), *intended, *filter(None, [clutter]))
            outcomes.append(outcome(Path(folder), intended))

    check()
    assert outcomes.count("read") > len(outcomes) / 3


def test_label_files():
    outcomes = []

    @MANY
    @given(
        classes=CLASSES,
        separator=st.sampled_from(",;\t "),
        heading=st.sampled_from(
            [None, ("path", "label"), ("file.name", "Class"), ("id", "species")]
        ),
        written=st.sampled_from(
            ["images/{}.jpg", "{}", "{}.jpg", "/srv/images/{}.jpg", "images\\{}.jpg"]
        ),
        extra=st.sampled_from([None, "kind", "number"]),
        label_first=st.booleans(),
        stray_quote=st.booleans(),
        encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    )
    def check(classes, separator, heading, written, extra, label_first, stray_quote, encoding):
        labels = {f"im{number}": name for number, name in enumerate(classes * 4)}
        rows = [[written.format(stem), name] for stem, name in labels.items()]
        rows = [list(heading), *rows] if heading else rows
        for number, row in enumerate(rows):
            row[:] = row[::-1] if label_first else row
            if extra:
                value = number if extra == "number" else ("mono", "poly")[number < len(rows) / 2]
                row.append(extra if heading and not number else value)
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(rows)
        lines = text.getvalue().split("\n")
        if stray_quote:
            lines[2] = lines[2].replace(separator, f'{separator}"', 1)
        with tempfile.TemporaryDirectory() as folder:
            intended = {
                Path(folder, "images", f"{stem}.jpg"): name for stem, name in labels.items()
            }
            touch(Path(folder), *intended)
            (file := Path(folder, "labels.csv")).write_bytes("\n".join(lines).encode(encoding))
            outcomes.append(outcome(file, intended))

    check()
    assert outcomes.count("read") > len(outcomes) / 8
