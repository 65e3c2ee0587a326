"""The file lists that define ImageCLEF-DA and Birds-31: a `path label` line for each image."""

import gzip
import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from mldan.console import some
from mldan.datasets.layouts import Sample, folders_above, spelling
from mldan.datasets.members import Member
from mldan.errors import UserError
from mldan.files import write_text
from mldan.plan.catalogue import DatasetInfo, FileList
from mldan.plan.study import Study

Rows = list[tuple[str, int]]


def parse(content: bytes) -> Rows:
    """Sorted (base name, label): copies differ in all else. Empty if it is no such list."""
    try:
        lines = [line.rsplit(None, 1) for line in content.decode("utf-8-sig").splitlines()]
        return sorted(
            (PureWindowsPath(path.strip()).name.lower(), int(label))
            for path, label in filter(None, lines)
        )
    except ValueError:
        return []


def digest(rows: Rows) -> str:
    return hashlib.sha256(_text(rows).encode()).hexdigest()[:16]


def _text(rows: Rows) -> str:
    return "".join(f"{name} {label}\n" for name, label in rows)


def _wanted(info: DatasetInfo) -> dict[str, FileList]:
    return {code: domain.file_list for code, domain in info.domains.items() if domain.file_list}


def _path(study: Study, info: DatasetInfo, code: str) -> Path:
    return study.cache_dir / "lists" / info.name / _wanted(info)[code].name


def kept(study: Study, info: DatasetInfo) -> dict[str, Rows]:
    """The verified lists on this machine."""
    paths = {code: _path(study, info, code) for code in _wanted(info)}
    found = {code: parse(path.read_bytes()) for code, path in paths.items() if path.exists()}
    return {
        code: rows for code, rows in found.items() if digest(rows) == _wanted(info)[code].digest
    }


def adopt(study: Study, info: DatasetInfo, members: Iterable[Member]) -> list[str]:
    """Keep the lists that lie among a user's files. Their content tells them, not their names."""
    codes = {wanted.digest: code for code, wanted in _wanted(info).items()}
    adopted = []
    for member in members:
        name = member.parts[-1].lower()
        if not name.endswith((".txt", ".txt.gz")):
            continue
        content = member.read()
        try:
            rows = parse(gzip.decompress(content) if name.endswith(".gz") else content)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            continue
        if code := codes.get(digest(rows)):
            write_text(_path(study, info, code), _text(rows))
            adopted.append(code)
    return adopted


def obtain(study: Study, info: DatasetInfo, code: str) -> None:
    """Download the domain's list unless it is here, from the user's mirror folders first."""
    if code in kept(study, info):
        return
    from mldan.datasets.download import download

    path, problem = _path(study, info, code), ""
    folders = [url for url in study.mirrors.get(info.name, ()) if url.endswith("/")]
    for url in (f"{folder}{path.name}" for folder in [*folders, info.lists_url]):
        path.unlink(missing_ok=True)
        try:
            download(url, path)
        except UserError as error:
            problem = str(error)
            continue
        if code in kept(study, info):
            return
        problem = "it is not the expected list"
    raise UserError(
        f"The file list of domain {code} cannot be had ({problem}). Save {url} and give it to "
        f"`mldan data add {info.name}` before the images."
    )


def as_listed(
    info: DatasetInfo, lists: dict[str, Rows], members: Iterable[Member], only: str | None
) -> Iterator[Sample]:
    """The listed images, and no other is read. One that is listed twice is yielded twice."""
    labels: dict[str, dict[str, list[int]]] = {code: defaultdict(list) for code in lists}
    for code, rows in lists.items():
        for name, label in rows:
            labels[code][name].append(label)
    seen: dict[str, dict[str, tuple[int, str]]] = {code: {} for code in lists}
    for member in members:
        name = member.parts[-1].lower()
        for code in lists:
            if name not in labels[code] or not _may_belong(info, code, member, only):
                continue
            content = member.read()
            if earlier := seen[code].get(name):
                if earlier[0] != hash(content):
                    raise UserError(f"{earlier[1]} and {member.shown} differ. Supply only one.")
                continue
            seen[code][name] = hash(content), member.shown
            for label in labels[code][name]:
                yield Sample(code, "train", info.classes[label], content, member.shown)
    for code in lists:
        if seen[code] and (absent := labels[code].keys() - seen[code].keys()):
            raise UserError(
                f"{info.title}, domain {code}: {len(absent):,} of the {len(labels[code]):,} "
                f"listed files are missing: {some(absent)}"
            )


def _may_belong(info: DatasetInfo, code: str, member: Member, only: str | None) -> bool:
    """ImageCLEF's Bing domain reuses Caltech's file names, so there the folder matters too."""
    if only:
        return code == only
    names = info.domains[code].folders
    return not names or any(spelling(folder) in names for folder in folders_above(member)[-2:])
