"""What `mldan predict` says of a batch: drift, images of no known class, and its accuracy."""

from pathlib import Path

from mldan.adapt.model import Batch, Model
from mldan.adapt.truth import Target, read_truth
from mldan.images.copies import once_each, originals
from mldan.plan.layout import Layout


def about(batch: Batch) -> list[str]:
    lines = []
    if batch.drift is not None:
        size = f"{batch.drift.size:.2f}, where up to {batch.drift.tolerated:.2f} is usual"
        lines.append(
            f"Drift: these images have drifted from those that the model saw ({size}). Its "
            "confidence may be wrong: adapt to them, or measure with --labels."
            if batch.drift
            else f"Drift: none ({size})."
        )
    if batch.novel:
        lines.append(f"{batch.novel:,} image(s) look like no class that the model knows.")
    return lines


def scored(model: Model, batch: Batch, images: Path, labels: Path, layout: Layout) -> list[str]:
    original, classes = originals(batch.pictures), model.description.classes
    pictures = once_each(batch.pictures, original).pictures
    target = Target(
        images if images.is_dir() else images.parent, batch.pictures, pictures, original, classes
    )
    truth = read_truth(labels, layout, target, (), model.description.unknown)
    row = {picture.path: number for number, picture in enumerate(batch.pictures)}
    right = truth.right(batch.labels[[row[picture.path] for picture in pictures]], len(classes))
    accuracy = f"Accuracy: {100 * right.mean():.1f}% of {len(right):,} labelled images."
    return [accuracy, *(f"Note: {note}" for note in truth.notes)]
