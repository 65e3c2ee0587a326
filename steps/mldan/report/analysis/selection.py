"""Selection rules: which of a run's recorded steps gives its accuracy."""

from collections.abc import Callable
from dataclasses import dataclass

from mldan.plan.study import Selection
from mldan.records.schema import RunRecord


@dataclass(frozen=True)
class Rule:
    description: str
    # None if the record lacks what the rule needs; `needs` then says what that is.
    accuracy: Callable[[RunRecord], float | None]
    needs: str = "a recorded history"
    uses_target_labels: bool = False


def _at_best(score: str) -> Callable[[RunRecord], float | None]:
    def accuracy(record: RunRecord) -> float | None:
        scored = [point for point in record.history if getattr(point, score) is not None]
        # Source accuracy saturates early, so a tie goes to the step that has adapted longest.
        best = max(scored, key=lambda point: (getattr(point, score), point.step), default=None)
        return best.accuracy if best else None

    return accuracy


RULES: dict[Selection, Rule] = {
    "last": Rule("the last step", lambda record: record.accuracy),
    "target-batch-norm": Rule(
        "the last step, with batch-norm statistics estimated on the unlabelled target",
        lambda record: record.target_batch_norm_accuracy,
        needs="an accuracy with the target's batch-norm statistics",
    ),
    "source-validation": Rule(
        "the step with the best accuracy on held-out source images",
        _at_best("source_validation"),
        needs="held-out source images (set validation_share above 0)",
    ),
    "information": Rule(
        "the step whose target predictions carry the most information", _at_best("information")
    ),
    "bnm": Rule("the step whose target predictions have the largest nuclear norm", _at_best("bnm")),
    "class-ami": Rule(
        "the step whose target predictions agree best with a clustering of the features",
        _at_best("class_ami"),
    ),
    "oracle": Rule(
        "the step with the best target accuracy (an oracle: it uses target labels)",
        _at_best("accuracy"),
        uses_target_labels=True,
    ),
}
