"""DomainNet's form: class folders, with DOMAIN_train.txt and DOMAIN_test.txt to split them."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from mldan.datasets.layouts import Sample
from mldan.datasets.members import Member
from mldan.errors import UserError
from mldan.images.find import is_image
from mldan.plan.catalogue import DatasetInfo

SPLITS = ("train", "test")


def samples(
    info: DatasetInfo, members: Callable[[], Iterable[Member]], only: str | None
) -> Iterator[Sample]:
    """An image's class is its folder, whose name the lists repeat. Unlisted images are not read."""
    codes = {domain.folders[0]: code for code, domain in info.domains.items()}
    names = {
        f"{folder}_{split}.txt": (codes[folder], split) for folder in codes for split in SPLITS
    }
    lists = {
        names[name]: _listed(member) for member in members() if (name := member.parts[-1]) in names
    }
    for member in members():
        if len(member.parts) < 3 or not is_image(member.parts[-1]):
            continue
        folder, label, name = member.parts[-3:]
        code = codes.get(folder, only)
        if code is None or only not in (None, code):
            continue
        for split in SPLITS:
            if (code, split) not in lists:
                raise UserError(
                    f"{info.title}, domain {code}: {info.domains[code].folders[0]}_{split}.txt is "
                    f"missing. Get both lists from {info.home}, and give a folder that holds them "
                    "and the images or their archive."
                )
            if (label, name) in lists[code, split]:
                yield Sample(code, split, label, member.read(), member.shown)


def _listed(member: Member) -> set[tuple[str, ...]]:
    """Each `domain/class/file number` line's class and file."""
    lines = member.read().decode("utf-8-sig", "replace").split("\n")
    return {PurePosixPath(line.rsplit(None, 1)[0]).parts[-2:] for line in lines if line.strip()}
