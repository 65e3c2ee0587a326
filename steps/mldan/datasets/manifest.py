"""A dataset's manifest: which domains are on disk, and the digests that runs are bound to."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from mldan.console import say
from mldan.errors import UserError
from mldan.files import file_digest, remembered, write_text
from mldan.images.find import images_by_class
from mldan.plan.catalogue import DatasetInfo, dataset
from mldan.plan.strict import Strict
from mldan.plan.study import Study

MANIFEST = "manifest.json"
_say_once = cache(say)


class StoredSplit(Strict):
    file: str
    sha256: str
    images: int


class StoredDomain(Strict):
    digest: str
    classes: tuple[str, ...]
    splits: dict[str, StoredSplit]


class Manifest(Strict):
    version: Literal[1] = 1
    domains: dict[str, StoredDomain] = {}


def _digest_of_lines(lines: Iterable[str]) -> str:
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def domain_digest(images: Iterable[tuple[str, str, str]]) -> str:
    """Of each image's (split, SHA-256 of its file, class name), in any order."""
    return _digest_of_lines(sorted(" ".join(image) for image in images))


def recipe_digest(info: DatasetInfo, code: str) -> str:
    """Generated images are known by their recipe: font rasterisers differ by a grey level."""
    return _digest_of_lines([f"{info.name} {code} recipe {info.recipe}"])


def own_digest(study: Study, name: str, code: str) -> str | None:
    """Of the folder of a user's own domain as it is now; None if it is not on this machine."""
    folder = study.benchmarks[name].domains[code]
    if not folder.is_dir():
        _say_once(f"Warning: {folder} is not a folder. Only a stored copy of {name} can be used.")
        return None
    classes = images_by_class(folder)
    return remembered(
        study.cache_dir / "checked" / name / f"{code}.folder",
        chain.from_iterable(classes.values()),
        lambda: domain_digest(
            ("train", file_digest(file), label) for label in classes for file in classes[label]
        ),
    )


def manifest_path(study: Study, name: str) -> Path:
    return study.data_dir / name / MANIFEST


def read(study: Study, name: str) -> dict[str, StoredDomain]:
    """The domains whose files are on disk."""
    path = manifest_path(study, name)
    try:
        domains = Manifest.model_validate_json(path.read_bytes()).domains
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise UserError(
            f"{path} is damaged, or was written by a newer mldan. Upgrade mldan, or move "
            f"{path.parent} away and add the dataset again."
        ) from None
    return {
        code: domain
        for code, domain in domains.items()
        if all((path.parent / split.file).exists() for split in domain.splits.values())
    }


def write(study: Study, name: str, domains: dict[str, StoredDomain]) -> None:
    text = json.dumps(Manifest(domains=domains).model_dump(), indent=1, sort_keys=True)
    write_text(manifest_path(study, name), text + "\n")


def current_digests(study: Study, name: str, codes: Iterable[str]) -> dict[str, str | None]:
    """What a run would train on now. A user's own folders overrule the copy made of them."""
    info, stored = dataset(study, name), read(study, name)
    digests = {code: stored[code].digest if code in stored else None for code in codes}
    info.check_domains(list(digests))
    for code, digest in digests.items():
        if info.layout == "own":
            digests[code] = own_digest(study, name, code) or digest
        elif info.layout == "generated" and digest:
            digests[code] = recipe_digest(info, code)
    return digests


def digest_on_disk(study: Study, name: str, domains: Iterable[str]) -> str | None:
    """One digest for these domains, in any order; None if any of them is absent."""
    digests = current_digests(study, name, domains)
    if None in digests.values():
        return None
    return _digest_of_lines(f"{code} {digests[code]}" for code in sorted(digests))
