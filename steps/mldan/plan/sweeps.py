"""A list of values in a table's `set` stands for a row with each, and for rows that choose."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, get_origin

from mldan.errors import UserError
from mldan.plan.own_methods import MethodError
from mldan.plan.settings import method_settings
from mldan.plan.tables import RowSpec, SweptRow, TableSpec

MOST_ROWS = 1000


def assignment(key: str, value: Any) -> str:
    """As `--set` reads it."""
    return f"{key}={value if isinstance(value, str) else json.dumps(value, default=str)}"


def spelled_out(table: TableSpec) -> TableSpec:
    rows = [each for row in table.rows for each in _rows(table, row)]
    return table.model_copy(update={"rows": rows})


def _rows(table: TableSpec, row: RowSpec) -> Iterator[RowSpec]:
    lists = {k: v for k, v in (table.set | row.set).items() if _is_swept(row.method, k, v)}
    if not lists:
        yield row
        return
    for key, values in lists.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise UserError(f"row '{row.label}': give {key} at least one value, and none twice.")
    if math.prod(map(len, lists.values())) > MOST_ROWS:
        raise UserError(f"row '{row.label}' sweeps more than the limit of {MOST_ROWS:,} settings.")

    def swept(words: str, **more: Any) -> SweptRow:
        return SweptRow(label=f"{row.label}, {words}", method=row.method, of=row, **more)

    grid = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
    candidates = [
        swept(" ".join(map(assignment, point, point.values())), set=row.set | point, values=point)
        for point in grid
    ]
    yield from candidates
    if table.kind == "accuracy" and len(candidates) > 1:
        for rule in dict.fromkeys([*table.choose, "oracle"]):
            yield swept(f"chosen by {rule}", choice=rule, candidates=candidates)


def _is_swept(method: str, key: str, value: Any) -> bool:
    """A setting that is itself a list is swept by a list of lists."""
    if not isinstance(value, list):
        return False
    with suppress(KeyError, MethodError):
        if get_origin(method_settings(method).model_fields[key].annotation) in (list, tuple):
            return bool(value) and all(isinstance(each, list) for each in value)
    return True
