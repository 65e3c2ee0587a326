"""Trying a dataset's sources in turn, until the wanted domains are stored."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import urldefrag, urlsplit

from mldan.console import say
from mldan.datasets import lists
from mldan.datasets.download import Offline, download
from mldan.datasets.supply import take_from
from mldan.errors import UserError
from mldan.files import write_text
from mldan.machine import NoSpace
from mldan.plan.catalogue import DatasetInfo, Source
from mldan.plan.code import short_hash
from mldan.plan.study import Study


def fetch(study: Study, info: DatasetInfo, codes: Sequence[str]) -> list[str]:
    """Download and take in these domains. If some are still missing, return the reasons."""
    missing, reasons = set(codes), []
    downloads = study.cache_dir / "downloads" / info.name
    for source in _sources(study, info):
        offered = missing.intersection(source.domains or info.domains)
        if not offered:
            continue
        if source.by_hand:
            reasons.append(_instructions(source))
            continue
        try:
            missing -= set(_take(study, info, source, offered, downloads / short_hash(source.url)))
        except NoSpace:
            raise
        except Offline as error:
            reasons.append(str(error))
        except UserError as error:
            reasons.append(f"{source.url.replace('{name}', _names(source))}: {error}")
            say(f"Failed: {reasons[-1]}")
    if missing:
        return list(dict.fromkeys(reasons))
    for source in _sources(study, info):  # What failed mirrors had sent.
        shutil.rmtree(downloads / short_hash(source.url), ignore_errors=True)
    return []


def _names(source: Source) -> str:
    return ",".join(source.files)


def _instructions(source: Source) -> str:
    url = source.url.replace("{name}", _names(source))
    known = "".join(f" ({name}, {checksum})" for name, checksum in source.files.items() if checksum)
    return f"{url} is never fetched unasked, as {source.by_hand}. Get it yourself{known}."


def _sources(study: Study, info: DatasetInfo) -> Iterator[Source]:
    for mirror in study.mirrors.get(info.name, ()):
        url, fragment = urldefrag(mirror)
        if fragment and not re.fullmatch(r"md5=[0-9a-f]{32}|sha256=[0-9a-f]{64}", fragment.lower()):
            raise UserError(f"mirrors: {mirror} may end only in #md5=HEX or #sha256=HEX")
        if url.endswith("/"):
            # A folder of the published files. Naming it is no consent to fetch the huge ones.
            copies: dict[str, Source] = {}
            for source in info.sources:
                if not source.by_hand:
                    copies.setdefault(_names(source), source)
            for source in copies.values():
                yield source.model_copy(update={"url": url + "{name}"})
        else:
            name = PurePosixPath(urlsplit(url).path).name or "download"
            note = _held_note(study, url)
            held = tuple(note.read_text(encoding="utf-8").split()) if note.exists() else ()
            yield Source(url=url, files={name: fragment.replace("=", ":") or None}, domains=held)
    yield from info.sources


def _held_note(study: Study, url: str) -> Path:
    """Lists the domains that an archive held, so that it is not fetched again for others."""
    return study.cache_dir / "mirrors" / short_hash(url)


def _take(
    study: Study, info: DatasetInfo, source: Source, offered: set[str], folder: Path
) -> list[str]:
    if info.layout == "listed":
        for code in offered:  # First, since the images are of no use without them.
            lists.obtain(study, info, code)
    for name, checksum in source.files.items():
        download(source.url.replace("{name}", name), folder / name, checksum)
    files = [folder / name for name in source.files]
    try:
        # A download never replaces a domain that the user has already supplied.
        held = take_from(study, info, files, keep_stored=True)
    except UserError as error:
        if not isinstance(error, NoSpace) and not all(source.files.values()):
            _remove(files)  # No checksum vouched for them, so the next attempt starts afresh.
        raise
    _remove(files)
    write_text(_held_note(study, source.url), " ".join(held))
    if not offered.intersection(held):
        raise UserError(f"it does not hold domain {', '.join(sorted(offered))}")
    return held


def _remove(files: list[Path]) -> None:
    for file in files:
        file.unlink()
