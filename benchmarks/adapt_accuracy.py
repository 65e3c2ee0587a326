"""Accuracy of `mldan adapt` beside source-only's, on targets of the kinds that users have.

    python benchmarks/adapt_accuracy.py office31/amazon office31/dslr office31/webcam

Each argument is a domain of class folders, and every ordered pair is a task. Targets are
flattened and renamed. Their labels only score the predictions.
"""

import argparse
import contextlib
import io
import tempfile
from collections.abc import Callable
from itertools import permutations
from pathlib import Path

import numpy as np

from mldan.adapt import Options
from mldan.adapt.pipeline import investigate
from mldan.cli.options import assignments
from mldan.files import file_digest
from mldan.images.labels import read_labels

Labelled = list[tuple[Path, str]]
IMBALANCE, TINY = 20, 40


def shuffled_classes(images: Labelled, rng: np.random.Generator) -> list[str]:
    return rng.permutation(sorted({label for _, label in images})).tolist()


def long_tailed(images: Labelled, rng: np.random.Generator) -> Labelled:
    classes, kept = shuffled_classes(images, rng), []
    members = [[image for image in images if image[1] == name] for name in classes]
    # The head is the largest class, so that the ratio holds however unequal the classes were.
    members.insert(0, members.pop(int(np.argmax([len(each) for each in members]))))
    for rank, each in enumerate(members):
        kept += each[: max(1, round(len(members[0]) / IMBALANCE ** (rank / (len(classes) - 1))))]
    return kept


def half_the_classes(images: Labelled, rng: np.random.Generator) -> Labelled:
    present = shuffled_classes(images, rng)[::2]
    return [image for image in images if image[1] in present]


TARGETS: dict[str, Callable[[Labelled, np.random.Generator], Labelled]] = {
    "whole": lambda images, _: images,
    "long-tailed": long_tailed,
    "half-the-classes": half_the_classes,
    "tiny": lambda images, _: images[:TINY],
}


def score(source: Labelled, target: Labelled, options: Options) -> tuple[float, float, str]:
    """Source-only's accuracy, the saved model's, and the saved model's method."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        root = Path(scratch)
        (root / "target").mkdir()
        renamed = [root / "target" / f"{n}{path.suffix}" for n, (path, _) in enumerate(target)]
        for link, (path, _) in zip(renamed, target, strict=True):
            link.symlink_to(path)
        truth = zip(renamed, (label for _, label in target), strict=True)
        for name, rows in (("source.txt", source), ("labels.txt", truth)):
            (root / name).write_text("".join(f"{path} {label}\n" for path, label in rows))
        found = investigate(root / "source.txt", root / "target", options, root / "labels.txt")
    before, after = found.target_accuracy(found.baseline), found.target_accuracy(found.kept)
    assert before is not None and after is not None
    return before, after, found.kept.model.description.method


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="+", type=Path)
    kinds = [*TARGETS, "no-shift"]
    parser.add_argument("--targets", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--backbone", default=Options.backbone)
    parser.add_argument("--method")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    options = Options(
        backbone=given.backbone,
        method=given.method,
        settings=assignments(given.set),
        seed=given.seed,
    )
    # Ordered by content, which shuffles them in the same way on every machine.
    domains = {
        path.name: sorted(read_labels(path.resolve()).items(), key=lambda i: file_digest(i[0]))
        for path in given.domains
    }
    for kind in given.targets:
        rng = np.random.default_rng(given.seed)
        if kind == "no-shift":
            tasks = {name: (images[::2], images[1::2]) for name, images in domains.items()}
        else:
            tasks = {
                f"{source} to {target}": (domains[source], TARGETS[kind](domains[target], rng))
                for source, target in permutations(domains, 2)
            }
        scores = []
        for name, (source, target) in tasks.items():
            before, after, method = score(source, target, options)
            scores.append((before, after))
            print(f"  {name:20} {before:5.1f} {after:5.1f}  {method}", flush=True)
        before, after = np.mean(scores, axis=0)
        print(f"{kind}: source-only {before:.1f}, adapt {after:.1f}", flush=True)


if __name__ == "__main__":
    main()
