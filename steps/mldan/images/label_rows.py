"""A label file's rows, as people type them and spreadsheets save them."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from mldan.errors import UserError
from mldan.images.find import IMAGE_SUFFIXES, is_image, refuse_too_many

SEPARATORS = ",;\t|"
SUFFIX = "|".join(map(re.escape, IMAGE_SUFFIXES))
# A path, which ends with the last image's suffix that a space follows, and the rest.
LIST_LINE = re.compile(rf'"?(.*(?:{SUFFIX}))"?\s+(.*)', re.IGNORECASE)
SWALLOWED_ROW = re.compile(rf"\n.*(?:{SUFFIX})[{SEPARATORS}]", re.IGNORECASE)
TELLING_LINES = 200


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Rows(NamedTuple):
    rows: list[Row]
    # Split at spaces, so that a label of two words is two cells.
    spaced: bool


def read_rows(file: Path) -> Rows:
    """The lines that hold anything, split in the way that gives most of them a path and more."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{file} is not text in UTF-8. In a spreadsheet, save it as 'CSV UTF-8'.")
    refuse_too_many(text.count("\n"), file)
    lines = text.split("\n")

    def fitting(separator: str) -> tuple[int, int]:
        split = [_split(line, separator) for line in lines[:TELLING_LINES]]
        filled = [cells for cells in split if sum(map(bool, cells)) > 1]
        # A decimal comma or a space must not pass for the separator of a file that has ids.
        return sum(any(map(is_image, cells)) for cells in filled), len(filled) * (separator != " ")

    separator = max("\t;,| ", key=fitting)
    if separator == " " or not any(fitting(separator)):
        rows = [Row(number, _split(line, " ")) for number, line in enumerate(lines, start=1)]
        separator = " "
    else:
        rows = _separated(file, text, separator)
    return Rows([row for row in rows if any(row.cells) and not _is_comment(row)], separator == " ")


def _split(line: str, separator: str) -> list[str]:
    if separator != " ":
        return [cell.strip().strip('"') for cell in line.split(separator)]
    listed = LIST_LINE.fullmatch(line := line.strip())
    if not listed and is_image(line):
        return [line]
    words = csv.reader([" ".join((listed[2] if listed else line).split())], delimiter=" ")
    return [*([listed[1]] if listed else []), *next(words, [])]


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not any(map(is_image, row.cells))


def _separated(file: Path, text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(map(SWALLOWED_ROW.search, cells)):
                raise csv.Error("the rows after it have become one cell")
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{file}, line {line}: a quote is not closed where its cell ends ({error}). "
            "Remove it, or close it."
        ) from None
    return rows
