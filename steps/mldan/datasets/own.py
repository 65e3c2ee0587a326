"""A user's own benchmark: a folder of class folders for each domain."""

from collections.abc import Iterator, Sequence

from mldan.datasets import manifest
from mldan.datasets.intake import class_mismatch
from mldan.datasets.layouts import Sample
from mldan.errors import UserError
from mldan.images.find import images_by_class
from mldan.plan.study import Study


def class_names(study: Study, name: str) -> list[str]:
    """The classes, which all domains must share, or labels would shift between them."""
    stored, folders = manifest.read(study, name), study.benchmarks[name].domains
    found = {
        code: set(images_by_class(folder) if folder.is_dir() else stored[code].classes)
        for code, folder in folders.items()
        if folder.is_dir() or code in stored
    }
    if not found:
        raise UserError(f"Benchmark {name}: none of its folders exists")
    first, expected = next(iter(found.items()))
    for code, classes in found.items():
        if mismatch := class_mismatch(classes, expected):
            raise UserError(
                f"Benchmark {name}: all domains need the same class folders, but beside "
                f"{folders[first]}, {folders[code]} has {mismatch}"
            )
    return sorted(expected)


def samples(study: Study, name: str, codes: Sequence[str]) -> Iterator[Sample]:
    folders = study.benchmarks[name].domains
    for code in codes:
        if not folders[code].is_dir():
            raise UserError(f"Benchmark {name}, domain {code}: {folders[code]} is not a folder")
    class_names(study, name)
    for code in codes:
        for label, files in images_by_class(folders[code]).items():
            for file in files:
                yield Sample(code, "train", label, file.read_bytes(), str(file))
