"""Everything that the page and the PDF say, gathered once for both."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.sweeps import assignment
from mldan.plan.tables import Table
from mldan.plan.yaml_files import read_yaml
from mldan.report.analysis import verdicts
from mldan.report.analysis.aggregate import Evidence, environment
from mldan.report.analysis.claims import Claim
from mldan.report.analysis.findings import Finding
from mldan.report.analysis.protocol import DEMO, OTHER, REPRODUCTION, Protocol
from mldan.report.figures.chart import Chart
from mldan.report.tables.sheet import Sheet

_HEADINGS = {
    REPRODUCTION: "Do the claims hold? A reproduction",
    OTHER: "Do the claims hold under another protocol?",
    DEMO: "The claims, with no verdict: this is the demo",
}


@dataclass(frozen=True)
class Reading:
    point: str
    reading: str
    settings: list[str]


@dataclass(frozen=True)
class Spent:
    environment: str
    runs: int
    evaluations: int
    time: str


@dataclass(frozen=True)
class Document:
    title: str
    # What made its numbers.
    preamble: str
    # The names of its PDF and its bibliography.
    files: tuple[str, str]
    protocol: Protocol
    findings: list[Finding]
    sheets: list[Sheet]
    charts: list[Chart]
    compute: list[Spent]
    # Only the papers' page has these.
    readings: Sequence[Reading] = ()
    errata: Sequence[str] = ()
    rule: str = verdicts.RULE

    @property
    def heading(self) -> str:
        return _HEADINGS[self.protocol.standing] if self.readings else "Do the claims hold?"

    @property
    def tally(self) -> dict[str, int]:
        counts = Counter(finding.verdict for finding in self.findings)
        return {verdict: counts[verdict] for verdict in verdicts.VERDICTS if counts[verdict]}

    @property
    def claims(self) -> list[tuple[Claim, list[Finding]]]:
        return [(claim, list(of)) for claim, of in groupby(self.findings, lambda f: f.claim)]

    @property
    def titles(self) -> dict[str, str]:
        parts: list[Sheet | Chart] = [*self.sheets, *self.charts]
        return {part.name: part.title for part in parts}


def readings_and_errata(plan: Plan) -> tuple[list[Reading], list[str]]:
    """Each reading with the values that its settings have on Office-31 in this study."""
    saved = read_yaml(Path(__file__).with_name("readings.yaml"))
    run = plan.run(*plan.stand_in("office31", "A-W"), "ml-dan", plan.seeds[0])
    values: dict[str, Any] = run.settings.model_dump() | {"selection": plan.study.selection}
    values |= {f"noise.{key}": value for key, value in plan.noise.model_dump().items()}
    readings = [
        Reading(
            item["point"],
            item["reading"],
            [assignment(key, values[key]) for key in item.get("settings", [])],
        )
        for item in saved["readings"]
    ]
    return readings, saved["errata"]


def compute_used(evidence: Evidence, tables: list[Table]) -> list[Spent]:
    """A run that several tables share counts once."""
    runs = [r.provenance for r in map(evidence.record, runs_of(tables)) if r]
    evaluations = [r.provenance for r in map(evidence.evaluation, evaluations_of(tables)) if r]
    spent = []
    for name in sorted({environment(provenance) for provenance in runs + evaluations}):
        trained, evaluated = (
            [provenance.seconds for provenance in made if environment(provenance) == name]
            for made in (runs, evaluations)
        )
        spent.append(Spent(name, len(trained), len(evaluated), _duration(sum(trained + evaluated))))
    return spent


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
