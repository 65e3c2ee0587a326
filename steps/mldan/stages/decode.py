"""Stage `decode`: a domain's images as one array of pixels for each split."""

from pathlib import Path

from mldan.datasets import arrays
from mldan.plan.study import Study


def decode_domain(study: Study, name: str, domain: str, size: int, again: bool = False) -> Path:
    """Gives the training split's file."""
    paths = {
        split: arrays.decoded_path(study, name, domain, split, size) for split in arrays.SPLITS
    }
    for path in paths.values() if again else ():
        path.unlink(missing_ok=True)
    for split in paths:
        arrays.images(study, name, domain, split, size)
    return paths["train"]
