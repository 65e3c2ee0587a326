"""What one run of `adapt` found, for the console, the report and the Python interface."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mldan.adapt.domains import Domains
from mldan.adapt.fitting import Fitted
from mldan.adapt.truth import Truth


@dataclass(frozen=True)
class Findings:
    source: Path
    target: Path
    domains: Domains
    truth: Truth | None
    seed: int
    baseline: Fitted
    adapted: Fitted
    kept: Fitted
    doubts: list[str]

    @property
    def compared(self) -> list[Fitted]:
        return [self.baseline] if self.adapted is self.baseline else [self.baseline, self.adapted]

    @property
    def changed(self) -> np.ndarray:
        """The target images whose label adapting changed."""
        return np.flatnonzero(self.baseline.target.labels != self.adapted.target.labels)

    def validation_accuracy(self, fitted: Fitted) -> float | None:
        return 100 * float(fitted.validation.mean()) if len(fitted.validation) else None

    def target_accuracy(self, fitted: Fitted) -> float | None:
        if self.truth is None:
            return None
        return 100 * float((fitted.target.labels[self.truth.images] == self.truth.labels).mean())

    def warnings(self) -> list[str]:
        if not self.doubts:
            return []
        if self.kept is self.adapted:
            return [*self.doubts, "It may have done harm. Consider leaving out --method."]
        return [*self.doubts, "So the model and the predictions are source-only's."]

    def summary(self) -> list[str]:
        def of_each(accuracies: list[float | None], otherwise: str) -> str:
            names = (fitted.model.description.method for fitted in self.compared)
            pairs = zip(accuracies, names, strict=True)
            shown = (f"{value:.1f}% {name}" for value, name in pairs if value is not None)
            return ", ".join(shown) or otherwise

        validation = [self.validation_accuracy(fitted) for fitted in self.compared]
        target = [self.target_accuracy(fitted) for fitted in self.compared]
        lines = [
            f"Source validation accuracy: {of_each(validation, 'unknown, no image was held out')}",
            f"Target accuracy: {of_each(target, 'unknown without --labels')}",
        ]
        if self.adapted is not self.baseline:
            total = len(self.domains.target)
            lines.append(f"Adapting changed {len(self.changed):,} of {total:,} predictions.")
        return lines + [f"Warning: {warning}" for warning in self.warnings()]
