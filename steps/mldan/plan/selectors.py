"""Choosing runs by their place in the tables: `table/row/task/seed`, with `*` for any."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from mldan.errors import UserError
from mldan.plan.planner import Plan
from mldan.plan.runs import Run


def select(plan: Plan, selectors: Iterable[str]) -> list[Run]:
    """The runs in the order given; within a selector, one seed after another."""
    chosen: dict[Run, None] = {}
    for selector in selectors:
        patterns = selector.casefold().split("/")
        if len(patterns) > 4:
            raise UserError(f"'{selector}' is not of the form table/row/task/seed")
        found = [
            run
            for table in plan.tables.values()
            for cell in table.cells
            for run in cell.runs
            if not cell.column.left_out
            and all(
                fnmatchcase(part.casefold(), pattern.strip())
                for part, pattern in zip(
                    (table.name, cell.row.label, run.task, str(run.seed)), patterns, strict=False
                )
            )
        ]
        if not found:
            raise UserError(
                f"'{selector}' matches no run. Write table/row/task/seed, such as "
                f"table_04/ML-DAN/*/0. The tables: {', '.join(plan.tables)}."
            )
        chosen |= dict.fromkeys(sorted(found, key=lambda run: run.seed))
    return list(chosen)
