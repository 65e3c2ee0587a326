"""A dataset's manifest: which domains are on disk, and the digests that runs are bound to."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from mldan.console import say
from mldan.errors import UserError
from mldan.files import remembered, write_text
from mldan.images.find import visible_files
from mldan.plan.catalogue import DatasetInfo, dataset
from mldan.plan.code import digest as code_digest
from mldan.plan.code import short_hash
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


def own_digests(study: Study, name: str) -> dict[str, str]:
    """Of a user's own domains as they are now. Empty unless all are on this machine."""
    benchmark = study.benchmarks[name]
    if absent := [place for place in benchmark.places.values() if not place.exists()]:
        _say_once(f"Warning: {absent[0]} does not exist. Only a stored copy of {name} can be used.")
        return {}
    from mldan.datasets.own import OwnDomains, labels_of

    def files() -> Iterator[Path]:
        for code, place in benchmark.places.items():
            listed = () if place.is_dir() else labels_of(study, name, code)
            yield from visible_files(place) if place.is_dir() else (place, *listed)

    def digests() -> str:
        domains = OwnDomains(study, name)
        for note in domains.notes:
            say(f"{name}: {note}")
        return json.dumps(
            {code: domain_digest(domains.identities(code)) for code in benchmark.domains}
        )

    read_as = [
        benchmark.model_dump_json(include={"domains", "tests", "layouts"}),
        code_digest("mldan.datasets.own"),
    ]
    note = study.cache_dir / "checked" / name / f"{short_hash(read_as)}.domains"
    return json.loads(remembered(note, filter(Path.exists, files()), digests))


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
    own = own_digests(study, name) if info.layout == "own" else {}
    for code, digest in digests.items():
        if code in own:
            digests[code] = own[code]
        elif info.layout == "generated" and digest:
            digests[code] = recipe_digest(info, code)
    return digests


def digest_on_disk(study: Study, name: str, domains: Iterable[str]) -> str | None:
    """One digest for these domains, in any order; None if any of them is absent."""
    digests = current_digests(study, name, domains)
    if None in digests.values():
        return None
    return _digest_of_lines(f"{code} {digests[code]}" for code in sorted(digests))


def decoded_path(study: Study, name: str, split: StoredSplit, size: int) -> Path:
    """Where a split's images lie once they are decoded."""
    key = f"{Path(split.file).stem}-{size}px-{code_digest('mldan.images.decode')}"
    return study.cache_dir / "images" / name / f"{key}.rgb"
