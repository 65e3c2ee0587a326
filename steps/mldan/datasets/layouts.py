"""Which domain and class each supplied file belongs to."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from mldan.datasets import parquet
from mldan.datasets.members import Member
from mldan.images.find import is_image
from mldan.plan.catalogue import DatasetInfo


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
        for domain, label, read, shown in _placed(member):
            code = codes.get(spelling(domain), only)
            if code and only in (None, code):
                yield Sample(code, "train", classes.get(spelling(label), label), read(), shown)


def _placed(member: Member) -> Iterator[tuple[str, str, Callable[[], bytes], str]]:
    """The member's images, each with the names that it gives to their domain and class."""
    name = member.parts[-1]
    if name.endswith(".parquet"):
        for index, row in enumerate(parquet.rows(member, ["image", "domain", "label"], named=True)):
            shown = f"{member.shown}: row {index}"
            yield str(row["domain"]), str(row["label"]), partial(bytes, row["image"]), shown
    elif is_image(name) and len(folders := folders_above(member)) >= 2:
        yield folders[-2], folders[-1], member.read, member.shown
