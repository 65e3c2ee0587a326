"""Each claim, judged on each benchmark of its tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from mldan.console import counted, distinct
from mldan.csv_files import csv_text
from mldan.errors import UserError
from mldan.plan.tables import Cell, Column, Row, Table
from mldan.report.analysis import measures, protocol, verdicts
from mldan.report.analysis.aggregate import Evidence, Measure, Measured
from mldan.report.analysis.claims import Claim, MeasureName
from mldan.report.analysis.published import published
from mldan.report.analysis.verdicts import NO_VERDICT, NOT_RUN, Estimate


class Scale(NamedTuple):
    description: str
    decimals: int = 2
    lower_is_better: bool = False
    table_kind: str | None = None


SCALES: dict[MeasureName, Scale] = {
    "accuracy": Scale("accuracy, in points"),
    "learning-speed": Scale("mean accuracy at the scored steps before the last, in points"),
    "separation": Scale(
        "nearest negative minus farthest positive, in cosine distance", 3, table_kind="distance"
    ),
    "noise-drop": Scale(
        "accuracy lost from the weakest noise to the strongest, in points", 2, True, "noise"
    ),
    "classes-harmed": Scale("classes below the source-only model", 1, True, "per-class"),
}
CLAIM_FIELDS = (
    *("claim", "text", "benchmark", "verdict", "protocol", "table", "measure", "row", "against"),
    *("outcome", "difference", "low", "high", "n", "published", "note"),
)


@dataclass(frozen=True)
class Comparison:
    row: str
    against: str
    verdict: str
    estimate: Estimate | None = None
    published: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Finding:
    claim: Claim
    table: str
    benchmark: str
    comparisons: list[Comparison]
    verdict: str
    # Set if the claim names a table, a row or a task that the study does not have.
    mismatch: str | None = None

    @property
    def scale(self) -> Scale:
        return SCALES[self.claim.measure]

    @property
    def is_measured(self) -> bool:
        return any(comparison.estimate for comparison in self.comparisons)

    @property
    def gist(self) -> str:
        """The weakest comparison, and how the others came out."""
        known = [(c.estimate, c) for c in self.comparisons if c.estimate]
        if not known:
            return self.mismatch or "; ".join(distinct(c.note for c in self.comparisons))
        estimate, weakest = min(known, key=lambda p: (p[1].verdict != self.verdict, p[0].mean))
        text = f"{self.advantage(estimate)} against {weakest.against}"
        if len(self.comparisons) == 1 or not (tally := self._tally()):
            return text
        return f"{text}; of {len(self.comparisons)} comparisons, {tally}"

    def advantage(self, estimate: Estimate) -> str:
        spec = f"+z.{self.scale.decimals}f"
        if estimate.interval is None:
            return f"{estimate.mean:{spec}} (one seed)"
        # A bound that rounds to zero keeps its sign, since that decides the verdict.
        low, high = (f"{bound:+.{self.scale.decimals}f}" for bound in estimate.interval)
        return f"{estimate.mean:{spec}} ({low} to {high})"

    def _tally(self) -> str:
        counts = Counter(comparison.verdict for comparison in self.comparisons)
        if set(counts) == {NO_VERDICT}:
            return ""
        return ", ".join(f"{counts[name]} {name}" for name in verdicts.VERDICTS if counts[name])


def judge(evidence: Evidence, claims: list[Claim]) -> list[Finding]:
    findings = [f for claim in claims for name in claim.tables for f in _on(evidence, claim, name)]
    if protocol.protocol_of(evidence.plan).standing != protocol.DEMO:
        return findings
    return [
        replace(
            finding,
            verdict=NO_VERDICT,
            comparisons=[replace(c, verdict=NO_VERDICT) for c in finding.comparisons],
        )
        for finding in findings
    ]


def _on(evidence: Evidence, claim: Claim, name: str) -> Iterator[Finding]:
    plan = evidence.plan
    if not (table := plan.tables.get(name)):
        yield Finding(claim, name, "", [], NOT_RUN, f"there is no table {name}")
        return
    if (kind := SCALES[claim.measure].table_kind) not in (None, table.spec.kind):
        raise UserError(f"claim '{claim.id}': {claim.measure} needs a table of kind {kind}")
    labels = [row.label for row in table.spec.rows]
    pairs = claim.pairs_among(labels)
    named = (label for pair in pairs for label in pair if isinstance(label, str))
    if absent := [label for label in named if label not in labels]:
        yield Finding(claim, name, "", [], NOT_RUN, f"{name} has no row '{absent[0]}'")
        return
    subjects = protocol.subjects_of_columns(plan, table)
    tasks = [task for _, task in subjects]
    if absent := [task for task in claim.tasks or () if task not in tasks]:
        yield Finding(claim, name, "", [], NOT_RUN, f"{name} has no column '{absent[0]}'")
        return
    by_benchmark: dict[str, list[Column]] = {}
    for (benchmark, task), column in zip(subjects, table.columns, strict=False):
        if task in (claim.tasks or tasks):
            by_benchmark.setdefault(benchmark, []).append(column)
    for benchmark, columns in by_benchmark.items():
        # Where columns repeat the same tasks under several selection rules, the first counts.
        columns = [column for column in columns if column.selection == columns[0].selection]
        found = [_compare(evidence, claim, table, columns, *pair) for pair in pairs]
        verdict = verdicts.overall(comparison.verdict for comparison in found)
        yield Finding(claim, name, protocol.benchmark_title(plan, benchmark), found, verdict)


def _compare(
    evidence: Evidence,
    claim: Claim,
    table: Table,
    columns: list[Column],
    label: str,
    against: str | float,
) -> Comparison:
    measure = _measure(evidence, claim, table, columns[0])
    row = _row(table, label)
    ours = evidence.aggregate(_pooled(table, row, columns), measure)
    printed = None
    if isinstance(against, str):
        rival = _row(table, against)
        theirs = evidence.aggregate(_pooled(table, rival, columns), measure)
        rival_name = _name(table, rival)
        if claim.measure == "accuracy":
            printed = _published_difference(evidence, table, row, rival, columns)
    else:
        theirs = Measured(ours.seeds_planned, 0 * ours.by_seed + against)
        rival_name = f"the bound {against:g}"
    sign = -1 if SCALES[claim.measure].lower_is_better else 1
    differences = (sign * (ours.by_seed - theirs.by_seed)).dropna().tolist()
    estimate = verdicts.estimate(differences) if differences else None
    notes = ours.gaps + theirs.gaps + (ours.caveats + theirs.caveats if estimate else [])
    if diverged := max(ours.seeds_diverged, theirs.seeds_diverged):
        verdict, notes = NO_VERDICT, [f"{counted(diverged, 'seed')} diverged", *notes]
    else:
        verdict = estimate.verdict if estimate else NOT_RUN
    if estimate and not estimate.interval:
        notes.insert(0, "one seed, so the noise is unknown")
    note = "; ".join(distinct(notes))
    return Comparison(_name(table, row), rival_name, verdict, estimate, printed, note)


def _name(table: Table, row: Row) -> str:
    """Away from its table, a bare number needs its heading."""
    name = protocol.row_name(table, row)
    return f"{table.spec.row_header} = {name}" if name.replace(".", "").isdigit() else name


def _measure(evidence: Evidence, claim: Claim, table: Table, column: Column) -> Measure:
    by_name: dict[MeasureName, Measure] = {
        "accuracy": measures.accuracy(column.selection),
        "learning-speed": measures.learning_speed,
        "separation": measures.separation,
        "noise-drop": measures.noise_drop,
        "classes-harmed": measures.classes_harmed(evidence, table),
    }
    return by_name[claim.measure]


def _row(table: Table, label: str) -> Row:
    """In a noise table the row of any level will do, as they share their evaluations."""
    return next(row for row in table.rows if row.spec.label == label)


def _pooled(table: Table, row: Row, columns: list[Column]) -> Cell:
    cells = [cell for cell in table.cells if cell.row is row and cell.column in columns]
    runs = tuple(run for cell in cells for run in cell.runs)
    evaluations = tuple(evaluation for cell in cells for evaluation in cell.evaluations)
    further = tuple(run for cell in cells for run in cell.further)
    return Cell(table.name, row, columns[0], runs, evaluations, further)


def _published_difference(
    evidence: Evidence, table: Table, row: Row, rival: Row, columns: list[Column]
) -> float | None:
    differences = []
    for column in columns:
        ours, theirs = (
            published(evidence.plan, table, r.label, column.label) for r in (row, rival)
        )
        if ours is None or theirs is None:
            return None
        differences.append(ours - theirs)
    return fmean(differences)


def claims_csv(findings: list[Finding], standing: str) -> str:
    """A row for each comparison. `verdict` is the whole claim's on that benchmark."""
    rows = []
    for finding in findings:
        shared = {
            "claim": finding.claim.id,
            "text": finding.claim.text,
            "benchmark": finding.benchmark,
            "verdict": finding.verdict,
            "protocol": standing,
            "table": finding.table,
            "measure": finding.claim.measure,
        }
        blank = Comparison("", "", finding.verdict, note=finding.mismatch or "")
        for comparison in finding.comparisons or [blank]:
            estimate = comparison.estimate
            low, high = (estimate and estimate.interval) or (None, None)
            rows.append(
                {
                    **shared,
                    "row": comparison.row,
                    "against": comparison.against,
                    "outcome": comparison.verdict,
                    "difference": estimate and estimate.mean,
                    "low": low,
                    "high": high,
                    "n": estimate.n if estimate else 0,
                    "published": comparison.published,
                    "note": comparison.note,
                }
            )
    return csv_text(CLAIM_FIELDS, rows)
