"""Selection rules: which of a run's recorded steps gives its accuracy."""

import math
from dataclasses import dataclass

from mldan.plan.study import Selection
from mldan.plan.tables import Choice
from mldan.records.schema import RunRecord, ScoredStep


@dataclass(frozen=True)
class Rule:
    description: str
    # The field of a scored step that it maximises. With none, it takes the last step.
    score: str | None = None
    # What a record may lack, so that it has no accuracy by this rule.
    needs: str = "a recorded history"
    uses_target_labels: bool = False
    last_accuracy: str = "accuracy"

    def step(self, record: RunRecord) -> ScoredStep | None:
        if (score := self.score) is None:
            return record.history[-1] if record.history else None
        scored = [point for point in record.history if getattr(point, score) is not None]
        # Source accuracy saturates early, so a tie goes to the step that has adapted longest.
        return max(scored, key=lambda point: (getattr(point, score), point.step), default=None)

    def accuracy(self, record: RunRecord) -> float | None:
        if self.score is None:
            return getattr(record, self.last_accuracy)
        return step.accuracy if (step := self.step(record)) else None


def merit(choice: Choice, selection: Selection, record: RunRecord) -> float:
    """How a rule scores a run of a sweep, at the step that its column reports."""
    if RULES[choice].uses_target_labels:
        value = RULES[selection].accuracy(record)
    else:
        value = getattr(RULES[selection].step(record), RULES[choice].score or "", None)
    return -math.inf if value is None else value


RULES: dict[Selection, Rule] = {
    "last": Rule("the last step"),
    "target-batch-norm": Rule(
        "the last step, with batch-norm statistics estimated on the unlabelled target",
        last_accuracy="target_batch_norm_accuracy",
        needs="an accuracy with the target's batch-norm statistics",
    ),
    "source-validation": Rule(
        "the step with the best accuracy on held-out source images",
        "source_validation",
        needs="held-out source images (set validation_share above 0)",
    ),
    "information": Rule(
        "the step whose target predictions carry the most information", "information"
    ),
    "bnm": Rule("the step whose target predictions have the largest nuclear norm", "bnm"),
    "class-ami": Rule(
        "the step whose target predictions agree best with a clustering of the features",
        "class_ami",
    ),
    "oracle": Rule(
        "the step with the best target accuracy (an oracle: it uses target labels)",
        "accuracy",
        uses_target_labels=True,
    ),
}
