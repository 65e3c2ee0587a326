"""Stage `features`: what a frozen backbone makes of each image, computed once for all runs."""

from collections.abc import Sequence
from pathlib import Path

from mldan.files import locked
from mldan.plan.runs import Run
from mldan.train.loader import Loader


def compute_features(loader: Loader, runs: Sequence[Run], again: bool = False) -> Path:
    """For runs that share their features. Gives the cache's file."""
    path = loader.feature_cache(runs[0]).path
    with locked(path.with_suffix(".lock")):
        if again:
            path.unlink(missing_ok=True)
        for domain in dict.fromkeys(domain for run in runs for domain in run.domains):
            for split in ("train", "test"):
                loader.features(runs[0], domain, split)
    return path
