"""The files of a report, a job's worth at a time, and whether each part is up to date.

Content decides that, never a timestamp: a part's stamp holds the digest of all that it was made
from, and those of the files that were written.
"""

import shutil
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from mldan.console import distinct
from mldan.datasets import manifest
from mldan.files import file_digest
from mldan.plan.code import PACKAGE, short_hash
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Evaluation, Run
from mldan.plan.strict import Strict
from mldan.plan.study import Study, config_dir
from mldan.plan.tables import Table
from mldan.records.results import Results

TABULAR = ("accuracy", "noise", "distance")


class Stamp(Strict):
    made_from: str = ""
    files: dict[str, str] = {}
    # How many of its table's cells are filled, missing and diverged, and what to tell the user.
    cells: tuple[int, int, int] = (0, 0, 0)
    hints: list[str] = []


@dataclass(frozen=True, eq=False)
class Part:
    study: Study
    rule: Literal["table", "figure", "report", "page"]
    name: str
    tables: list[Table]
    # Set for a figure that is drawn from the runs of other tables.
    derived: str | None = None

    @property
    def folder(self) -> Path:
        return self.study.report_dir / self.study.preset

    @property
    def files(self) -> list[str]:
        """Those that its rule declares."""
        return {
            "table": [f"tables/{self.name}.tex", f"tables/{self.name}.csv"],
            "figure": [f"figures/{self.name}.png", f"figures/{self.name}.pdf"],
            "report": ["index.html", "claims.csv"],
            "page": [f"{self.name}.html", f"{self.name}.tex", f"{self.name}.bib"],
        }[self.rule]

    @property
    def stamp_path(self) -> Path:
        return self.study.cache_dir / "report" / self.study.preset / f"{self.rule}.{self.name}.json"

    def stamp(self) -> Stamp:
        try:
            return Stamp.model_validate_json(self.stamp_path.read_bytes())
        except (FileNotFoundError, ValueError):
            return Stamp()

    def made_from(self, results: Results) -> str:
        def state(work: Run | Evaluation) -> object:
            path = results.file(work)
            if path:
                return path.name, file_digest(path)
            return results.made_by_other_code(work), isinstance(work, Run) and work.fault

        runs, study = runs_of(self.tables), self.study
        runs += (run for table in self.tables for run in table.further_runs)
        records = [*map(state, runs), *map(state, evaluations_of(self.tables))]
        # Table 9 shows the datasets' images where it finds them.
        pictured = runs_of(table for table in self.tables if table.spec.kind == "distance")
        data = [list(manifest.read(study, name)) for name in distinct(r.dataset for r in pictured)]
        settings = study.model_dump_json(exclude={"train", "device", "compile", "tensorboard"})
        tables = [table.name for table in self.tables]
        return short_hash([settings, tables, records, data, _makers(config_dir().resolve())], 32)

    def is_current(self, results: Results) -> bool:
        stamp = self.stamp()
        whole = bool(stamp.files) and stamp.files == self.digests(stamp.files)
        return whole and stamp.made_from == self.made_from(results)

    def digests(self, names: Iterable[str]) -> dict[str, str]:
        paths = {name: self.folder / name for name in names}
        return {name: file_digest(path) for name, path in paths.items() if path.is_file()}


@cache
def _makers(config: Path) -> str:
    """The code, templates and configuration that every part is made with."""
    ours = [p for folder in ("plan", "report", "stages") for p in (PACKAGE / folder).rglob("*.*")]
    files = sorted(p for p in [*ours, *config.rglob("*.y*ml")] if "__pycache__" not in p.parts)
    return short_hash([list(map(file_digest, files)), bool(shutil.which("pdflatex"))], 32)


def own_part(study: Study, table: Table) -> Part:
    return Part(study, "table" if table.spec.kind in TABULAR else "figure", table.name, [table])


def derived_parts(study: Study, tables: list[Table]) -> list[Part]:
    """The papers' sweeps share a figure."""
    shared = [table for table in tables if "sweep" in table.plots and not table.spec.pages]

    def plots(table: Table) -> list[str]:
        asked = {table.spec.kind, *table.plots} - ({"sweep"} if not table.spec.pages else set())
        asked |= {"sweep"} if table.has_sweep and table.spec.kind == "accuracy" else set()
        known = "ranking", "regret", "sweep", "noise", "training", "margins"
        return [plot for plot in known if plot in asked]

    return [Part(study, "figure", "sweeps", shared, "sweeps")] * bool(shared) + [
        Part(study, "figure", f"{table.name}_{plot}", [table], plot)
        for table in tables
        for plot in plots(table)
    ]


def page_parts(plan: Plan, targets: Iterable[str]) -> dict[str, list[Part]]:
    """For each of these that has a page of its own: what the page shows, and last the page."""
    study = plan.study
    return {
        target: [
            *(own_part(study, table) for table in tables),
            *derived_parts(study, tables),
            Part(study, "page", target, tables),
        ]
        for target in targets
        if (tables := plan.targets.get(target)) and target in tables[0].spec.pages
    }


def report_parts(
    plan: Plan, asked: list[Table], page: bool, coming: Container[Run | Evaluation] = ()
) -> list[Part]:
    """A page shows the paper's tables, then any other that has a record or has one `coming`."""
    study, results = plan.study, Results(plan.study)
    if not page:
        return [own_part(study, table) for table in asked]

    def has_record(tables: list[Table]) -> bool:
        work: list[Run | Evaluation] = [*(evaluations_of(tables) or runs_of(tables))]
        return any(each in coming or results.file(each) for each in work)

    papers = [t for t in plan.tables.values() if t.name.startswith(("table_", "figure_"))]
    names = {table.name for table in asked}
    others = (t for t in plan.tables.values() if t.name in names or has_record([t]))
    shown = list({table.name: table for table in (*papers, *others)}.values())
    derived = [part for part in derived_parts(study, shown) if has_record(part.tables)]
    return [*(own_part(study, t) for t in shown), *derived, Part(study, "report", "index", shown)]
