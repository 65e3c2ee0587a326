"""What each dataset is: the benchmarks in `catalogue.yaml`, and the user's own."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from mldan.errors import UserError
from mldan.plan.strict import Strict, parse, unknown
from mldan.plan.study import Study
from mldan.plan.tasks import all_pairs, spelled_out
from mldan.plan.yaml_files import read_yaml

# mldan 0.1 lacked these, so a study may have its own benchmark of that name. It keeps it.
ADDED_LATER = ("pacs", "domainnet")


class FileList(Strict):
    """The text file that names a domain's images. Its digest covers base names and labels."""

    name: str
    digest: str


class Domain(Strict):
    title: str
    folders: tuple[str, ...] = ()
    images: int | None = None
    test_images: int | None = None
    counts_confirmed: bool = True
    reference: str | None = None  # How the digest of the copy that we know begins.
    file_list: FileList | None = None
    # For a test split whose size is not known beforehand.
    own_test_split: bool = False

    @property
    def has_test_split(self) -> bool:
        return self.own_test_split or self.test_images is not None


class Source(Strict):
    """One mirror. `files` maps each name to its checksum; `{name}` in `url` stands for it."""

    url: str
    files: dict[str, str | None]
    domains: tuple[str, ...] = ()  # None named: it holds them all.
    by_hand: str | None = None  # Why it is never downloaded unasked.


class DatasetInfo(Strict):
    name: str
    title: str
    domains: dict[str, Domain]
    tasks: tuple[str, ...]
    metric: Literal["overall", "per-class"] = "overall"
    layout: Literal["folders", "listed", "split-lists", "digits", "generated", "own"] = "folders"
    classes: tuple[str, ...] = ()
    recipe: int | None = None
    home: str | None = None
    terms: str | None = None
    lists_url: str | None = None
    sources: tuple[Source, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _all_pairs_by_default(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"tasks": all_pairs(values["domains"]), **values}

    def tasks_of(self, asked: Iterable[str] | None) -> tuple[str, ...]:
        """By default, the benchmark's usual ones."""
        return spelled_out(asked or self.tasks, list(self.domains), self.name)

    def check_domains(self, codes: list[str]) -> None:
        for code in codes:
            if code not in self.domains:
                raise UserError(f"{self.title}: {unknown('domain', code, self.domains)}")


@cache
def built_in() -> dict[str, DatasetInfo]:
    path = Path(__file__).with_suffix(".yaml")
    return {
        name: parse(DatasetInfo, {"name": name, **values}, path)
        for name, values in read_yaml(path).items()
    }


def names(study: Study) -> list[str]:
    for name in study.benchmarks:
        if name in built_in() and name not in ADDED_LATER:
            raise UserError(f"benchmarks: '{name}' is a built-in dataset. Give yours another name.")
    known = list(built_in() | study.benchmarks)
    for name in study.mirrors:
        if name not in known:
            raise UserError(f"mirrors: {unknown('dataset', name, known)}")
    return known


def dataset(study: Study, name: str) -> DatasetInfo:
    if name not in names(study):
        raise UserError(unknown("dataset", name, names(study)))
    if name not in study.benchmarks:
        return built_in()[name]
    own = study.benchmarks[name]
    domains = {code: {"title": code, "own_test_split": code in own.tests} for code in own.domains}
    described = {"name": name, "title": own.title or name, "domains": domains, "layout": "own"}
    return DatasetInfo.model_validate(described | ({"tasks": own.tasks} if own.tasks else {}))
