"""Labels in a `path label` list or a CSV, as people type them and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mldan.errors import UserError
from mldan.images.find import class_name, is_image, labels_from_folders

PATH_HEADINGS = ("path", "filepath", "imagepath", "file", "filename", "image")
LABEL_HEADINGS = ("label", "labels", "class", "classname", "category", "target")
FILE_NAME = re.compile(r".*\.[a-z]\w{1,3}", re.IGNORECASE)
# A path, which ends with the last suffix that a space follows, and the label.
LIST_LINE = re.compile(r'"?(.*\.(?:[a-z]\w{1,3}))"?\s+"?(.*?)"?', re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_labels(given: Path, images: Path | None = None) -> dict[Path, str]:
    """Each image's class, from class folders or from a file whose paths may start at `images`."""
    if not given.is_file():
        return labels_from_folders(given)
    entries = _entries(given)
    roots = [root for root in (images, given.parent, Path()) if root]
    root = max(roots, key=lambda root: sum(_locate(root, name).exists() for _, name, _ in entries))
    labels: dict[Path, str] = {}
    for line, name, label in entries:
        if (earlier := labels.setdefault(_locate(root, name), label)) != label:
            raise UserError(f"{given}, line {line}: {name} is both '{earlier}' and '{label}'.")
    if not any(path.exists() for path in labels):
        raise UserError(
            f"None of the images in {given} exists, such as {next(iter(labels))}. "
            f"Its paths must be absolute, or relative to {root}."
        )
    return labels


def _locate(root: Path, name: str) -> Path:
    name = name.replace("\\", "/")
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return next((root / each for each in spellings if (root / each).exists()), root / name)


def _entries(file: Path) -> list[tuple[int, str, str]]:
    """Line number, path and label."""
    rows = _rows(file)
    start = next((i for i, row in enumerate(rows) if any(map(is_image, row.cells))), None)
    if start is None:
        raise UserError(
            f"{file} names no images. Each line needs an image's path and its label, as in "
            "'photos/1.jpg cat' or 'photos/1.jpg,cat'."
        )
    # Above the first image are titles and the headings, or else files of a kind that is refused.
    while start and any(map(FILE_NAME.fullmatch, rows[start - 1].cells)):
        start -= 1
    heading, body = rows[start - 1].cells if start else [], rows[start:]
    path_column, label_column = _columns(file, heading, body)
    entries = []
    for row in body:
        name, label = row.cell(path_column), class_name(row.cell(label_column))
        if not is_image(name):
            raise UserError(f"{file}, line {row.line}: '{name}' is not the path of an image.")
        if not label:
            raise UserError(f"{file}, line {row.line}: {name} has no label.")
        # predictions.csv guards a label that a spreadsheet would run, and may come back corrected.
        entries.append((row.line, name, re.sub(r"^'(?=[=+@-])", "", label)))
    return entries


def _rows(file: Path) -> list[Row]:
    """The lines that hold anything, split in the way that gives most of them a path and a label."""
    try:
        text = file.read_text(encoding="utf-8-sig")
        ways = [*(_separated(text, separator) for separator in ",;\t|"), _listed(text)]
    except (UnicodeDecodeError, csv.Error):
        raise UserError(
            f"{file} is not text in UTF-8. In a spreadsheet, save it as 'CSV UTF-8'."
        ) from None
    best = max(ways, key=lambda rows: sum(map(_is_entry, rows)))
    return [row for row in best if any(row.cells) and not _is_comment(row)]


def _is_entry(row: Row) -> bool:
    return any(map(is_image, row.cells)) and sum(map(bool, row.cells)) > 1


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not any(map(is_image, row.cells))


def _separated(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]


def _listed(text: str) -> list[Row]:
    lines = (line.strip() for line in text.split("\n"))
    return [
        Row(number, list(match.groups()) if (match := LIST_LINE.fullmatch(line)) else [line])
        for number, line in enumerate(lines, start=1)
    ]


def _columns(file: Path, heading: Sequence[str], body: Sequence[Row]) -> tuple[int, int]:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in heading]
    filled = sorted({column for row in body for column, cell in enumerate(row.cells) if cell})
    if names and sum(map(bool, names)) > 1 and filled[-1] >= len(names):
        line = next(row.line for row in body if row.cell(filled[-1]))
        raise UserError(f"{file}, line {line}: more cells than headings. Put the label in quotes.")
    with_images = [column for column in filled if any(is_image(r.cell(column)) for r in body)]
    named = [names.index(name) for name in PATH_HEADINGS if name in names]
    path = next((column for column in named if column in with_images), with_images[0])
    others = [column for column in filled if column != path]
    label = next((names.index(name) for name in LABEL_HEADINGS if name in names), None)
    if label is None and len(others) > 1:
        raise UserError(
            f"{file} has {len(filled)} columns, and none is headed 'label'. "
            "Add a first row that names the columns 'path' and 'label'."
        )
    return path, next(iter(others), path + 1) if label is None else label
