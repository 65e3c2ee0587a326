"""Which domain and class each supplied file belongs to."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from mldan.data.members import Member
from mldan.plan.catalogue import DatasetInfo
from mldan.store.folders import is_image


class Sample(NamedTuple):
    domain: str
    split: str
    label: str
    content: bytes  # An image file.
    shown: str | None = None  # Its path in messages; None for files that we wrote ourselves.


@lru_cache(maxsize=4096)
def spelling(name: str) -> str:
    """`Real World`, `real_world` and `RealWorld` are one name."""
    return re.sub(r"[\s_-]", "", name).lower()


def folders_above(member: Member) -> list[str]:
    """Copies differ in whether they have an `images/` level."""
    return [part for part in member.parts[:-1] if spelling(part) != "images"]


def in_class_folders(
    info: DatasetInfo, members: Iterable[Member], only: str | None
) -> Iterator[Sample]:
    """Images at `.../<domain>/<class>/`. With `only`, the domain's folder may have any name."""
    codes = {spelling(name): code for code in info.domains for name in info.domains[code].folders}
    classes = {spelling(name): name for name in info.classes}
    for member in members:
        folders = folders_above(member)
        if not is_image(member.parts[-1]) or len(folders) < 2:
            continue
        code = codes.get(spelling(folders[-2]), only)
        if code and only in (None, code):
            label = classes.get(spelling(folders[-1]), folders[-1])
            yield Sample(code, "train", label, member.read(), member.shown)
