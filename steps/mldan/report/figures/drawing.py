"""Charts drawn with matplotlib. The same chart gives the same bytes."""

import io
import math
import textwrap
import warnings
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Bbox

from mldan.report.figures.chart import Affinity, Confusions, Missing, Panel, Plot, Scatter, Series

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#882255", "#999933", "#000000", "#888888"),
)
MARKERS = "os^vDPX<>h*"
STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # A dollar sign in a class name is a dollar sign.
}
TIGHT: dict[str, Any] = {"columnspacing": 1, "handlelength": 1.6, "handletextpad": 0.4}
WIDTH = 8.0
# Margins in inches. Fixed ones draw in half the time that a layout engine takes.
LEFT, RIGHT, TOP, AXES_HEIGHT, X_LABEL, LEGEND_LINE = 0.62, 0.12, 0.3, 2.1, 0.5, 0.17
CHARACTER = 0.062
LEGEND_NAME = 44  # characters
CLASS_COLOURS = [c for n in ("tab10", "tab20b", "Dark2") for c in matplotlib.color_sequences[n]]
# A confusion matrix with more classes has no room for every number, and then for its names.
MOST_NUMBERED, MOST_NAMED = 12, 70
SIDES = (
    *(((4, 0), "left", "center"), ((-4, 0), "right", "center")),
    *(((0, 3), "center", "bottom"), ((0, -4), "center", "top")),
    *(((3, 3), "left", "bottom"), ((-3, -3), "right", "top")),
)


def draw(panels: list[Panel], per_row: int, stamp: str) -> tuple[bytes, bytes]:
    """A PNG and a PDF. `stamp` says what made the numbers, wherever the file ends up."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(panels, min(per_row, len(panels)))
        figure.text(0.995, 0.005, stamp, ha="right", va="bottom", size=7, color="#555555")
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
        undated = {"CreationDate": None, "Creator": None, "Producer": None}
        figure.savefig(pdf, format="pdf", metadata=undated)
    return png.getvalue(), pdf.getvalue()


def _figure(panels: list[Panel], per_row: int) -> Figure:
    if all(isinstance(panel, Missing) for panel in panels):
        axes_height = 0.7
    elif per_row == 1 and any(isinstance(panel, Confusions) for panel in panels):
        axes_height = 0.7 * WIDTH
    else:
        axes_height = AXES_HEIGHT + (0.5 if per_row < 3 else 0)
    ticks = max(_tick_room(panel) for panel in panels)
    legend_lines = max(_legend_shape(panel, per_row)[0] for panel in panels)
    below = X_LABEL + ticks + LEGEND_LINE * legend_lines + 0.1
    row_height, column_width = TOP + axes_height + below, WIDTH / per_row
    classes = sorted({name for p in panels if isinstance(p, Scatter) for name in p.classes})
    colours = dict(zip(classes, cycle(CLASS_COLOURS)))
    # Once colours repeat, a legend would mislead.
    named = {_shortened(c): colours[c] for c in classes if len(classes) <= len(CLASS_COLOURS)}
    class_lines, class_columns = _packed(list(named), WIDTH)
    height = row_height * math.ceil(len(panels) / per_row) + 0.1 + LEGEND_LINE * class_lines
    figure = Figure((WIDTH, height))
    if named:
        patches = [Patch(color=colour) for colour in named.values()]
        where: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 0.08 / height)}
        figure.legend(patches, list(named), ncols=class_columns, **where, **TIGHT)
    for index, panel in enumerate(panels):
        row, column = divmod(index, per_row)
        left = LEFT if isinstance(panel, Plot) else 0.3
        left += 0.15 + ticks if isinstance(panel, Confusions) else 0
        bottom = height - row * row_height - TOP - axes_height
        axes = figure.add_axes(
            (
                (column * column_width + left) / WIDTH,
                bottom / height,
                (column_width - left - RIGHT) / WIDTH,
                axes_height / height,
            )
        )
        # A title with its own y is not placed by measuring everything else first.
        axes.set_title(panel.title, y=1)
        if keys := _draw_panel(axes, panel, colours):
            axes.legend(
                list(keys.values()),
                list(keys),
                loc="upper center",
                bbox_to_anchor=(0.47, -(X_LABEL - 0.1 + ticks) / axes_height),
                ncols=_legend_shape(panel, per_row)[1],
                **TIGHT,
            )
    return figure


def _tick_room(panel: Panel) -> float:
    if isinstance(panel, Confusions) and len(panel.classes) <= MOST_NAMED:
        return CHARACTER * max(len(_shortened(name)) for name in panel.classes)
    if not (isinstance(panel, Plot) and panel.categories):
        return 0
    longest = max(len(_shortened(name)) for name in panel.categories)
    return CHARACTER * longest * math.sin(math.radians(_tick_angle(panel)))


def _tick_angle(plot: Plot) -> int:
    crowded = sum(map(len, plot.categories or [])) > 22
    return (90 if plot.kind == "bars" else 40) if crowded else 0


def _legend_shape(panel: Panel, per_row: int) -> tuple[int, int]:
    """Lines and columns, so that it is no wider than its panel."""
    if not isinstance(panel, Plot):
        return int(isinstance(panel, Scatter | Affinity)), 3
    names = [_shortened(series.label, LEGEND_NAME) for series in panel.series if series.label]
    return _packed(names, WIDTH / per_row)


def _packed(names: list[str], width: float) -> tuple[int, int]:
    widest = 0.3 + CHARACTER * max(map(len, names), default=0)
    columns = max(1, int(width / widest))
    return math.ceil(len(names) / columns), columns


def _shortened(name: str, length: int = 24) -> str:
    return name if len(name) <= length else f"{name[: length - 1]}…"


def _draw_panel(axes: Axes, panel: Panel, colours: dict[str, Any]) -> dict[str, Artist]:
    """Gives the legend's keys by name."""
    match panel:
        case Plot():
            return _plot(axes, panel)
        case Scatter():
            return _scatter(axes, panel, colours)
        case Confusions():
            return _confusions(axes, panel)
        case Affinity():
            return _affinity(axes, panel)
        case Missing():
            axes.set_axis_off()
            text = textwrap.fill(panel.reason, 36)
            axes.text(0.5, 0.5, text, ha="center", va="center", color="#555555")
            return {}


def _plot(axes: Axes, plot: Plot) -> dict[str, Artist]:
    keys: dict[str, Artist] = {}
    for index, series in enumerate(plot.series):
        colour = COLOURS[series.colour % len(COLOURS)]
        spread = series.spread if any(series.spread or []) else None
        if plot.kind == "bars":
            width = 0.8 / len(plot.series)
            x = [x - 0.4 + width * (index + 0.5) for x in series.x]
            # One collection of bars draws far faster than a patch for each.
            bars = [
                [(at + dx * width, up * y) for dx, up in ((-0.5, 0), (-0.5, 1), (0.5, 1), (0.5, 0))]
                for at, y in zip(x, series.y, strict=True)
            ]
            axes.add_collection(PolyCollection(bars, facecolors=colour, linewidths=0))
            axes.errorbar(x, series.y, spread, fmt="none", ecolor="#333333", elinewidth=0.5)
            keys[series.label] = Patch(color=colour)
            continue
        if spread:
            axes.errorbar(series.x, series.y, spread, fmt="none", ecolor=colour, elinewidth=0.7)
        keys[_shortened(series.label, LEGEND_NAME)] = axes.plot(
            series.x,
            series.y,
            color=colour,
            linestyle="none" if plot.kind == "points" else "--" if series.dashed else "-",
            linewidth=1.2,
            marker=MARKERS[series.colour % len(MARKERS)] if series.marked else "",
            markersize=4 if plot.kind == "points" else 3,
            markerfacecolor="white" if series.dashed else colour,
        )[0]
    if plot.categories:
        names = [_shortened(name) for name in plot.categories]
        angle = _tick_angle(plot)
        slanted: dict[str, Any] = (
            {"ha": "right", "rotation_mode": "anchor"} if 0 < angle < 90 else {}
        )
        axes.set_xticks(range(len(names)), names, rotation=angle, size=7.5, **slanted)
        axes.set_xlim(-0.6, len(names) - 0.4)
    elif plot.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=plot.whole_x, steps=[1, 2, 5, 10]))
    if plot.kind == "bars" or plot.zero_line:
        axes.axhline(0, color="black", linewidth=0.6)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label, axisbelow=True)
    axes.grid(axis="y", color="#e4e4e4", linewidth=0.6)
    for series in plot.series:
        _name_points(axes, series)
    return {name: key for name, key in keys.items() if name}


def _name_points(axes: Axes, series: Series) -> None:
    """Each name goes on the side of its point where it covers least."""
    if not series.names:
        return
    axes.margins(0.07)
    axes.autoscale_view()
    points = list(zip(series.x, series.y, strict=True))
    taken = [Bbox([at - 3, at + 3]) for at in axes.transData.transform(points)]
    for name, point in zip(series.names, points, strict=True):
        placed = [
            axes.annotate(name, point, offset, textcoords="offset points", size=6.5, ha=ha, va=va)
            for offset, ha, va in SIDES
        ]
        best = min(placed, key=lambda text: text.get_window_extent().count_overlaps(taken))
        taken.append(best.get_window_extent())
        for text in placed:
            text.set_visible(text is best)


def _scatter(axes: Axes, scatter: Scatter, palette: dict[str, Any]) -> dict[str, Artist]:
    rows = list(zip(scatter.points, scatter.classes, scatter.is_target, strict=True))
    keys: dict[str, Artist] = {}
    for name, marker, alpha in ("source", "o", 0.3), ("target", "x", 1.0):
        chosen = [(*point, label) for point, label, target in rows if target == (name == "target")]
        x, y, labels = zip(*chosen, strict=True)
        colours = [palette[label] for label in labels]
        width = 0.6 if name == "target" else 0
        axes.scatter(x, y, s=9, c=colours, marker=marker, alpha=alpha, linewidths=width)
        keys[name] = Line2D([], [], color="black", marker=marker, alpha=alpha, ms=4, ls="none")
    axes.set(xticks=[], yticks=[], xlabel="one colour for each true class")
    axes.spines[:].set(visible=True, color="#bbbbbb")
    return keys


def _confusions(axes: Axes, matrix: Confusions) -> dict[str, Artist]:
    counts, names = np.array(matrix.counts), list(map(_shortened, matrix.classes))
    shares = 100 * counts / counts.sum(1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    shown, size = names if len(names) <= MOST_NAMED else [], min(7.5, 380 / len(names))
    axes.set_xticks(range(len(shown)), shown, rotation=90, size=size)
    axes.set_yticks(range(len(shown)), shown, size=size)
    # Of many classes, only the larger confusions get their number.
    least = 0.5 if len(names) <= MOST_NUMBERED else 10
    for true, given in np.argwhere(shares > least).tolist() if shown else ():
        colour = "white" if (share := shares[true, given]) > 60 else "black"
        axes.text(
            given, true, f"{share:.0f}", ha="center", va="center", size=size - 1, color=colour
        )
    axes.set(xlabel="predicted", ylabel="true")
    axes.spines[:].set(visible=True, color="#bbbbbb")
    return {}


def _affinity(axes: Axes, affinity: Affinity) -> dict[str, Artist]:
    colours = {"different": "#f6d9a8", "filtered out": "#ffffff", "same": COLOURS[0]}
    axes.pcolormesh(affinity.matrix, cmap=ListedColormap(list(colours.values())), vmin=-1, vmax=1)
    axes.invert_yaxis()
    axes.set(xticks=[], yticks=[], xlabel="target images", ylabel="source images")
    axes.spines[:].set(visible=True, color="#bbbbbb")
    return {name: Patch(facecolor=c, edgecolor="#bbbbbb") for name, c in colours.items()}
