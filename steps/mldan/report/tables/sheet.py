"""A table as the reader sees it, whether it is then written as LaTeX, HTML or CSV."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase

from mldan.console import distinct
from mldan.csv_files import csv_text
from mldan.plan.runs import Run
from mldan.report.analysis.aggregate import Measured


@dataclass(frozen=True)
class Picture:
    dataset: str
    domain: str
    data_digest: str
    index: int
    label: str

    @property
    def file(self) -> str:
        return f"pictures/{self.dataset}-{self.domain}-{self.data_digest[:8]}-{self.index}.png"

    @property
    def name(self) -> str:
        return f"image {self.index} of {self.domain}"


@dataclass
class Entry:
    # The row and column in the CSV. None keeps the entry out of it.
    key: tuple[str, str] | None
    measured: Measured
    runs: tuple[Run, ...]
    decimals: int = 1
    published: float | None = None
    picture: Picture | None = None
    bold: bool = False
    # What was chosen with target labels, if anything: the step, or a sweep's value.
    oracle: str | None = None

    @property
    def mean(self) -> str | None:
        return self._rounded(self.measured.mean) if self.key else None

    @property
    def std(self) -> str | None:
        return self._rounded(self.measured.std)

    @property
    def divergence(self) -> str | None:
        return self.measured.seed_count if self.measured.seeds_diverged else None

    @property
    def difference(self) -> str | None:
        if self.published is None or self.measured.mean is None:
            return None
        return f"{self.measured.mean - self.published:+z.1f}"

    @property
    def notes(self) -> list[str]:
        oracle = [f"oracle: the {self.oracle} is chosen with target labels"] if self.oracle else []
        return [*oracle, *self.measured.notes]

    def _rounded(self, value: float | None) -> str | None:
        return None if value is None else f"{value:z.{self.decimals}f}"


@dataclass
class Line:
    name: str
    entries: list[Entry]
    latex: str | None = None
    starts_group: bool = False

    @property
    def has_published(self) -> bool:
        return any(entry.published is not None for entry in self.entries)


@dataclass
class Sheet:
    name: str
    title: str
    caption: str
    row_header: str
    columns: list[str]
    lines: list[Line]
    remarks: list[str] = field(default_factory=list)
    # The preset, and what the numbers may be called.
    standing: str = ""

    @property
    def entries(self) -> list[Entry]:
        return [entry for line in self.lines for entry in line.entries]

    @property
    def pictures(self) -> list[Picture]:
        return list(dict.fromkeys(entry.picture for entry in self.entries if entry.picture))

    @cached_property
    def footnotes(self) -> dict[str, str]:
        """Each note of any entry, and its mark: a to z, then aa, bb and so on."""
        notes = distinct(note for entry in self.entries for note in entry.notes)
        return {note: ascii_lowercase[i % 26] * (i // 26 + 1) for i, note in enumerate(notes)}

    def marks(self, entry: Entry) -> str:
        if entry.picture and entry.mean is None:
            return ""  # A picture alone has no number to qualify.
        return ",".join(self.footnotes[note] for note in entry.notes)


def embolden_best(rivals: list[Entry], lowest: bool = False) -> None:
    """Entries that tie as printed are all bold. A lone entry has beaten nothing."""
    fair = [
        (float(entry.mean), entry)
        for entry in rivals
        if entry.mean and not entry.oracle and not entry.divergence
    ]
    if sum(entry.mean is not None for entry in rivals) > 1 and fair:
        best = (min if lowest else max)(value for value, _ in fair)
        for value, entry in fair:
            entry.bold = value == best


def cells_csv(entries: Iterable[Entry]) -> str:
    rows = (
        {
            "row": entry.key[0],
            "column": entry.key[1],
            "mean": entry.measured.mean,
            "std": entry.measured.std,
            "n": entry.measured.n,
            "published": entry.published,
            "note": "; ".join(filter(None, [entry.divergence, *entry.notes])),
        }
        for entry in entries
        if entry.key
    )
    return csv_text(("row", "column", "mean", "std", "n", "published", "note"), rows)
