"""The report's CSV files."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from mldan.report.sheet import Entry

CELL_FIELDS = ("row", "column", "mean", "std", "n", "published", "note")


def csv_text(fields: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, fields, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _field(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _field(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4) + 0.0  # Adding zero turns -0.0 into 0.0.
    # A spreadsheet would run text that starts like a formula.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value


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
    return csv_text(CELL_FIELDS, rows)
