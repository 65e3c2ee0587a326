"""The papers' own figures. They stand beside measured ones and never in their place."""

import csv
from functools import cache
from pathlib import Path

from mldan.plan.planner import Plan
from mldan.plan.tables import Table


@cache
def _figures() -> dict[tuple[str, str, str], float]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        return {
            (f"{line['paper']}/{line['table']}", line["row"], line["column"]): float(
                line["accuracy"]
            )
            for line in csv.DictReader(file)
        }


def published(plan: Plan, table: Table, row: str, column: str) -> float | None:
    """None where the paper has no such cell, and wherever stand-in data was trained on."""
    if plan.preset.stand_ins or table.spec.published is None:
        return None
    return _figures().get((table.spec.published, row, column))
