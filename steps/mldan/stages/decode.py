"""Stage `decode`: a domain's images as one array of pixels for each split."""

from pathlib import Path

from mldan.datasets import arrays, manifest
from mldan.plan.study import Study


def decode_domain(study: Study, name: str, domain: str, size: int, again: bool = False) -> Path:
    """Gives the training split's file."""
    splits = manifest.read(study, name)[domain].splits
    for split, stored in splits.items():
        if again:
            manifest.decoded_path(study, name, stored, size).unlink(missing_ok=True)
        arrays.images(study, name, domain, split, size)
    return manifest.decoded_path(study, name, splits["train"], size)
