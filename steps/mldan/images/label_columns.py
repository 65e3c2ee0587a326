"""Which columns of a label file hold the path and the class. What is ambiguous is refused."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from mldan.console import some
from mldan.errors import UserError
from mldan.images.find import is_image
from mldan.images.label_rows import Row, read_rows
from mldan.images.spelling import Advice, label_key
from mldan.plan.layout import Layout

PATH_HEADINGS = ("path", "filepath", "imagepath", "imgpath", "file", "filename", "image", "img")
ID_HEADINGS = ("imageid", "imagename", "imgid", "idcode", "id", "name")
LABEL_HEADINGS = ("label", "labels", "class", "classname", "category", "choice", "target")
FILE_NAME = re.compile(r".*\.[a-z]\w{1,3}", re.IGNORECASE)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


class LabelTable:
    def __init__(self, file: Path, layout: Layout, advice: Advice) -> None:
        self.file, self.layout, self.advice = file, layout, advice
        rows, self.spaced = read_rows(file)
        start = self._first_entry(rows)
        self.heading, self.body = rows[start - 1].cells if start else [], rows[start:]
        if len(self.heading) > 1 and not self.spaced:
            for row in self.body:
                if any(row.cells[len(self.heading) :]):
                    raise self.fault(row, "more cells than headings. Put the label in quotes.")
        self.names = list(map(_plain, self.heading))
        self.filled = sorted({n for row in self.body for n, cell in enumerate(row.cells) if cell})
        self.path_column = self._path_column()
        self.others = [column for column in self.filled if column != self.path_column]
        if layout.where:
            self._keep_only(*layout.where.split("=", 1))

    def fault(self, row: Row, problem: str) -> UserError:
        return UserError(f"{self.file}, line {row.line}: {problem}")

    def labelling(self) -> Callable[[Row], str]:
        if self.layout.label_column:
            return self._of(self._column(self.layout.label_column))
        named = [self.names.index(name) for name in LABEL_HEADINGS if name in self.names]
        if self.spaced and len(self.heading) <= 2 and self._are_phrases():
            return lambda row: " ".join(row.cells[1:])
        if len(self.others) > 1 and not named and self._are_marks():
            return self._marked
        candidates = named or self.others or [self.path_column + 1]
        if self._say_the_same(candidates):
            return self._of(candidates[0])
        raise UserError(
            f"{self.file} has several columns that could be the label: "
            f"{self._shown(candidates)}. Choose one by its number, as in "
            f"{self.advice('label_column', candidates[0] + 1)}."
            + (" Or, if these are the words of one label, put it in quotes." * self.spaced)
        )

    def is_headed_label(self) -> bool:
        return bool(set(self.names) & set(LABEL_HEADINGS))

    def _first_entry(self, rows: Sequence[Row]) -> int:
        """Above it are titles and the headings."""
        chosen = _plain(self.layout.path_column or "")
        headings = {*PATH_HEADINGS, *ID_HEADINGS, *([chosen] if chosen[:1].isalpha() else [])}
        first = next((n for n, row in enumerate(rows) if any(map(is_image, row.cells))), None)
        for number, row in reversed(list(enumerate(rows[:first][:20]))):
            if len(row.cells) > 1 and headings.intersection(map(_plain, row.cells)):
                return number + 1
        if first is not None:
            # Files of a kind that is not read are refused by their line, not taken for headings.
            while first and any(map(FILE_NAME.fullmatch, rows[first - 1].cells)):
                first -= 1
            return first
        if not rows:
            raise UserError(
                f"{self.file} names no images. Each line needs an image's path and its label, as "
                "in 'photos/1.jpg cat' or 'photos/1.jpg,cat'."
            )
        return int(bool(set(map(_plain, rows[0].cells)) & set(LABEL_HEADINGS)))

    def _path_column(self) -> int:
        if not self.body:
            raise UserError(f"{self.file} names no images: it has only its headings.")
        if self.layout.path_column:
            return self._column(self.layout.path_column)
        with_images = [n for n in self.filled if any(is_image(row.cell(n)) for row in self.body)]
        named = [self.names.index(n) for n in (*PATH_HEADINGS, *ID_HEADINGS) if n in self.names]
        if found := [n for n in named if n in with_images] or with_images or named:
            return found[0]
        if len(self.filled) > 2:
            raise UserError(
                f"{self.file} has no column of image files among {self._shown(self.filled)}. "
                f"Choose the one that names the images, as in {self.advice('path_column', 1)}."
            )
        return next((n for n in self.filled if self._name(n) not in LABEL_HEADINGS), 0)

    def _keep_only(self, column: str, value: str) -> None:
        number = self._column(column)
        values = {row.cell(number) for row in self.body}
        self.body = [row for row in self.body if label_key(row.cell(number)) == label_key(value)]
        if not self.body:
            raise UserError(f"No row of {self.file} has {column}={value}. It has {some(values)}.")
        self.others = [other for other in self.others if other != number]

    def _column(self, given: str) -> int:
        if given in self.heading:
            return self.heading.index(given)
        if _plain(given) in filter(None, self.names):
            return self.names.index(_plain(given))
        if given.isdecimal() and int(given) - 1 in self.filled:
            return int(given) - 1
        raise UserError(f"{self.file} has no column '{given}'. It has {self._shown(self.filled)}.")

    def _name(self, column: int) -> str:
        return Row(0, self.names).cell(column)

    def _shown(self, columns: Sequence[int]) -> str:
        def shown(column: int) -> str:
            values = some({row.cell(column)[:30] for row in self.body}, 3)
            return " ".join(f"{column + 1} {Row(0, self.heading).cell(column)} ({values})".split())

        return "; ".join(map(shown, columns[:20]))

    def _of(self, column: int) -> Callable[[Row], str]:
        return lambda row: row.cell(column)

    def _say_the_same(self, columns: Sequence[int]) -> bool:
        """As a class's name and its number do. Unnamed columns must not be chosen among."""
        if len(columns) > 1 and self._name(columns[0]) not in LABEL_HEADINGS:
            return False
        together = len({tuple(map(row.cell, columns)) for row in self.body})
        return all(len({row.cell(column) for row in self.body}) == together for column in columns)

    def _are_phrases(self) -> bool:
        """Whether the words after a list's path are one label, such as `desk lamp`."""
        words = {tuple(row.cells[1:]) for row in self.body}
        if self.path_column or self.layout.where:
            return False
        if max(map(len, words)) < 2:
            return True
        # Further columns would be in every row. Numbers would not be words.
        uneven = len(set(map(len, words))) > 1
        numbered = all(any(re.fullmatch(r"[-\d.]+", word) for word in each) for each in words)
        firsts = len({each[:1] for each in words})
        # A first word that is a whole label elsewhere is followed by a remark.
        remarks = any(each[:1] in words for each in words if len(each) > 1)
        return not (numbered or remarks) and (uneven or firsts == len(words))

    def _are_marks(self) -> bool:
        """Whether each class has a column of its own, with 0 or 1."""
        cells = {label_key(row.cell(n)) for row in self.body for n in self.others}
        return all(map(self._name, self.others)) and cells <= {"", "0", "1", "true", "false"}

    def _marked(self, row: Row) -> str:
        marked = [self.heading[n] for n in self.others if label_key(row.cell(n)) in ("1", "true")]
        if len(marked) > 1:
            raise self.fault(
                row,
                f"the image has several classes ({some(marked)}), and may have only one. To tell "
                f"one column's 0 from 1, add {self.advice('label_column', self.others[0] + 1)}.",
            )
        return "".join(marked)
