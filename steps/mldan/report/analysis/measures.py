"""The numbers that can be taken from one run. Each gives a number, or why there is none."""

from statistics import fmean

from mldan.plan.runs import Run
from mldan.plan.study import Selection
from mldan.plan.tables import Cell, Table
from mldan.records.schema import DistanceResult, NoiseResult, RunRecord
from mldan.report.analysis.aggregate import Evidence, Measure, Measured, Sample
from mldan.report.analysis.selection import RULES


def accuracy(selection: Selection) -> Measure:
    rule = RULES[selection]

    def measure(sample: Sample) -> float | str:
        value = rule.accuracy(sample.record)
        return f"{selection} needs {rule.needs}" if value is None else value

    return measure


def mean_per_class(sample: Sample) -> float | str:
    value = sample.record.mean_class_accuracy
    return "the record has no mean per class" if value is None else value


def noise_of(sample: Sample) -> NoiseResult:
    assert sample.evaluation and sample.evaluation.noise
    return sample.evaluation.noise


def distance_of(sample: Sample) -> DistanceResult:
    assert sample.evaluation and sample.evaluation.distance
    return sample.evaluation.distance


def under_noise(level: float, random: bool = False) -> Measure:
    def measure(sample: Sample) -> float:
        found = next(found for found in noise_of(sample).levels if found.level == level)
        return found.random_noise_accuracy if random else found.accuracy

    return measure


def noise_drop(sample: Sample) -> float | str:
    """The accuracy lost between the weakest noise and the strongest."""
    levels = sorted(noise_of(sample).levels, key=lambda found: found.level)
    return levels[0].accuracy - levels[-1].accuracy if levels[1:] else "needs two noise levels"


def separation(sample: Sample) -> float:
    """How much farther the nearest negative is than the farthest positive."""
    distance = distance_of(sample)
    return distance.mean_nearest_negative - distance.mean_farthest_positive


def learning_speed(sample: Sample) -> float | str:
    """The mean height of the learning curve before its last step."""
    early = sample.record.history[:-1]
    return fmean(point.accuracy for point in early) if early else "needs history=2 or more"


def seconds(sample: Sample) -> float:
    return sample.record.provenance.seconds


def class_gains(evidence: Evidence, table: Table, sample: Sample) -> dict[str, float] | str:
    """Each class's accuracy minus that of the first row's run of the same task and seed."""
    first_row = (run for cell in table.cells if cell.row is table.rows[0] for run in cell.runs)
    run = next(run for run in first_row if _occasion(run) == _occasion(sample.run))
    baseline: RunRecord | None = evidence.record(run)
    if baseline is None:
        return f"{run.method}: {evidence.why_missing(run)}"
    if baseline.divergence:
        return f"{run.method} diverged"
    ours = sample.record.class_accuracy
    return {name: ours[name] - theirs for name, theirs in baseline.class_accuracy.items()}


def _occasion(run: Run) -> tuple[str, str, int]:
    return run.dataset, run.task, run.seed


def classes_harmed(evidence: Evidence, table: Table) -> Measure:
    def measure(sample: Sample) -> float | str:
        gains = class_gains(evidence, table, sample)
        return gains if isinstance(gains, str) else sum(gain < 0 for gain in gains.values())

    return measure


def cell_accuracy(evidence: Evidence, table: Table, cell: Cell) -> Measured:
    """Only the last step's weights and classes are recorded, so other kinds cannot select."""
    selection = cell.column.selection if table.spec.kind == "accuracy" else "last"
    level = cell.row.noise_level
    return evidence.aggregate(cell, accuracy(selection) if level is None else under_noise(level))
