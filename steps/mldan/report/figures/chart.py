"""What a figure shows, as plain values. Drawing is slow, so it is skipped while these are equal."""

from dataclasses import dataclass, field
from typing import Literal

from mldan.report.tables.sheet import Entry


@dataclass(frozen=True)
class Series:
    label: str
    x: list[float]
    y: list[float]
    # The error bar at each point, which the caption explains; 0 where it is unknown.
    spread: list[float] | None = None
    colour: int = 0
    dashed: bool = False
    marked: bool = True
    # A name beside each point.
    names: list[str] | None = None


@dataclass(frozen=True)
class Plot:
    kind: Literal["lines", "points", "bars"]
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    # Names for x = 0, 1, 2 and so on.
    categories: list[str] | None = None
    whole_x: bool = False
    zero_line: bool = False
    log_x: bool = False


@dataclass(frozen=True)
class Scatter:
    title: str
    points: list[tuple[float, float]]
    classes: list[str]
    is_target: list[bool]


@dataclass(frozen=True)
class Affinity:
    title: str
    matrix: list[list[int]]


@dataclass(frozen=True)
class Confusions:
    title: str
    classes: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class Missing:
    title: str
    reason: str


Panel = Plot | Scatter | Affinity | Confusions | Missing


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    panels: list[Panel]
    per_row: int = 3
    # The numbers for a CSV beside the figure.
    entries: list[Entry] = field(default_factory=list)
    csv: str | None = None  # In their place.

    @property
    def files(self) -> tuple[str, str]:
        return f"figures/{self.name}.png", f"figures/{self.name}.pdf"

    @property
    def numbers_file(self) -> str:
        return f"figures/{self.name}.csv"

    @property
    def is_empty(self) -> bool:
        return all(isinstance(panel, Missing) for panel in self.panels)
