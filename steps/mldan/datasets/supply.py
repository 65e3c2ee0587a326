"""Reading a benchmark from folders or archives that the user has, or that were downloaded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath

from mldan.console import say
from mldan.datasets import digits, lists, split_lists
from mldan.datasets.intake import take_in
from mldan.datasets.layouts import Sample, in_class_folders
from mldan.datasets.members import ARCHIVE_SUFFIXES, Member, members
from mldan.errors import UserError
from mldan.plan.catalogue import DatasetInfo
from mldan.plan.study import Study

# A larger archive is not read through a second time in the hope of file lists.
SEARCHED_FOR_LISTS = 500_000_000


def add(study: Study, info: DatasetInfo, path: Path, only: str | None) -> list[str]:
    """Take in what the user has at `path`, and name the domains."""
    adopted, problems = _gather_lists(study, info, path, only)
    added = take_from(study, info, [path], only)
    if not added and path.is_dir():
        published = {PurePosixPath(name).name for source in info.sources for name in source.files}
        beside = sorted(path.rglob("*.txt")) if info.layout == "split-lists" else []
        for archive in sorted(path / name for name in published if name.endswith(ARCHIVE_SUFFIXES)):
            if archive.exists():
                added += take_from(study, info, [*beside, archive], only)
    if not added and adopted:
        say(f"{info.title}: kept the file lists of {', '.join(sorted(set(adopted)))}; no images.")
    elif not added:
        nothing = f"Found no images of {info.title} in {path}. {_expected(info)}"
        raise UserError("\n".join(problems or [nothing]))
    return added


def take_from(
    study: Study,
    info: DatasetInfo,
    paths: Sequence[Path],
    only: str | None = None,
    keep_stored: bool = False,
) -> list[str]:
    """Store the domains that `paths` hold, and name them."""
    return take_in(study, info, _samples(study, info, paths, only), keep_stored)


def _members(paths: Iterable[Path]) -> Iterator[Member]:
    return chain.from_iterable(map(members, paths))


def _samples(
    study: Study, info: DatasetInfo, paths: Sequence[Path], only: str | None
) -> Iterator[Sample]:
    if info.layout == "digits":
        yield from digits.samples(_members(paths), only)
    elif info.layout == "folders":
        yield from in_class_folders(info, _members(paths), only)
    elif info.layout == "split-lists":
        yield from split_lists.samples(info, lambda: _members(paths), only)
    else:
        found = set()
        if rows := lists.kept(study, info):
            for sample in lists.as_listed(info, rows, _members(paths), only):
                found.add(sample.domain)
                yield sample
        if any(domain.folders and code not in found for code, domain in info.domains.items()):
            # Some copies of ImageCLEF-DA are sorted into class folders, and need no list.
            for sample in in_class_folders(info, _members(paths), only):
                if sample.domain not in found and sample.label in info.classes:
                    yield sample


def _gather_lists(
    study: Study, info: DatasetInfo, path: Path, only: str | None
) -> tuple[list[str], list[str]]:
    """The lists that `path` itself holds, and why any other cannot be had."""
    if info.layout != "listed":
        return [], []
    adopted, problems = [], []
    if path.is_dir() or path.stat().st_size < SEARCHED_FOR_LISTS:
        adopted = lists.adopt(study, info, members(path))
    for code in [only] if only else info.domains:
        try:
            lists.obtain(study, info, code)
        except UserError as error:
            problems.append(str(error))
    return adopted, problems


def _expected(info: DatasetInfo) -> str:
    if info.layout == "folders":
        folders = ", ".join(domain.folders[0] for domain in info.domains.values())
        return (
            f"Expected DOMAIN/CLASS/IMAGE, with DOMAIN one of {folders}. For one domain in a "
            f"folder of another name, add --domain {'|'.join(info.domains)}."
        )
    files = dict.fromkeys(name for source in info.sources for name in source.files)
    return f"Expected any of these, packed or unpacked: {', '.join(files)}."
