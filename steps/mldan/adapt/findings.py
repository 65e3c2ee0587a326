"""What one run of `adapt` found, for the console, the report and the Python interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mldan.adapt.domains import Domains
from mldan.adapt.fitting import Fitted
from mldan.adapt.signals import Signals
from mldan.adapt.truth import Truth
from mldan.adapt.verdict import Verdict, blind_spots, judged
from mldan.adapt.view import View


@dataclass(frozen=True)
class Findings:
    sources: Sequence[Path]
    target: Path
    domains: Domains
    truth: Truth | None
    # The target's labels that were trained on.
    given: Mapping[int, int]
    seed: int
    baseline: Fitted
    adapted: Fitted
    kept: Fitted
    doubts: list[str]
    view: View
    signals: Signals
    # The estimated share of the images of a known class that are labelled rightly.
    on_known: float
    # For each target image, the chance that it is of a known class, and that of each label.
    known: np.ndarray
    probabilities: np.ndarray

    @property
    def compared(self) -> list[Fitted]:
        return [self.baseline] if self.adapted is self.baseline else [self.baseline, self.adapted]

    @property
    def changed(self) -> np.ndarray:
        """The target images whose label adapting changed."""
        return np.flatnonzero(self.baseline.target.labels != self.adapted.target.labels)

    @property
    def novel(self) -> np.ndarray:
        """The target images that look like no class of the source, the strangest first."""
        return np.argsort(self.known, kind="stable")[: (self.known < 0.5).sum()]

    def validation_accuracy(self, fitted: Fitted) -> float | None:
        return 100 * float(fitted.validation.mean()) if len(fitted.validation) else None

    def right(self, fitted: Fitted) -> np.ndarray:
        """For each image that is scored."""
        if self.truth is None:
            return np.zeros(0, bool)
        labels = self.probabilities.argmax(1) if fitted is self.kept else fitted.target.labels
        return self.truth.right(labels, len(self.domains.classes))

    def target_accuracy(self, fitted: Fitted) -> float | None:
        return None if self.truth is None else 100 * float(self.right(fitted).mean())

    @cached_property
    def verdict(self) -> Verdict:
        images, unknown = len(self.domains.target), self.kept.model.description.unknown
        chances = self.on_known * self.known
        chances = np.maximum(chances, 1 - self.known) if unknown else chances
        blind = blind_spots(self.signals, self.view.purity, images) + self.harm
        fate = "are labelled unknown" if unknown else "get a low confidence; --unknown labels them"
        notes = [f"{len(self.novel):,} image(s) look like no class of the source, and {fate}."]
        return judged(
            float(chances.mean()), blind, images, self.right(self.kept), notes[: len(self.novel)]
        )

    @property
    def harm(self) -> list[str]:
        """Signs of it in the model that is kept."""
        return self.doubts if self.kept is self.adapted else []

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
            str(self.verdict),
            *(f"  {reason}" for reason in self.verdict.reasons),
            f"Source validation accuracy: {of_each(validation, 'unknown, no image was held out')}",
            f"Target accuracy: {of_each(target, 'unknown without --labels')}",
        ]
        if self.adapted is not self.baseline:
            total = len(self.domains.target)
            lines.append(f"Adapting changed {len(self.changed):,} of {total:,} predictions.")
        return lines + [f"Warning: {warning}" for warning in self.warnings()]

    def as_json(self) -> dict[str, Any]:
        domains = self.domains
        return {
            **self.verdict._asdict(),
            "version": 1,
            "method": self.kept.model.description.method,
            "classes": dict(
                zip(domains.classes, np.bincount(domains.source_labels).tolist(), strict=True)
            ),
            "target_images": len(domains.target),
            "trained_labels": len(self.given),
            "scored_labels": len(self.right(self.kept)),
            "unknown_images": len(self.novel),
            "changed": len(self.changed),
            "validation_accuracy": self.validation_accuracy(self.kept),
            "target_accuracy": self.target_accuracy(self.kept),
            "source_only_validation_accuracy": self.validation_accuracy(self.baseline),
            "source_only_target_accuracy": self.target_accuracy(self.baseline),
            "notes": [*map(str, domains.copies), *(self.truth.notes if self.truth else ())],
            "blank": domains.blank,
            "unreadable": {str(path): fault for path, fault in domains.unreadable.items()},
            "warnings": self.warnings(),
        }
