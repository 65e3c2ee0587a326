"""Making a dataset present, by whichever means it has."""

from collections.abc import Sequence
from pathlib import Path

from mldan.data.intake import changing, leftovers, take_in
from mldan.data.pack import verify
from mldan.data.supply import take_from
from mldan.errors import UserError
from mldan.plan.catalogue import dataset
from mldan.plan.study import Study
from mldan.store import manifest


def ensure(study: Study, name: str, domains: Sequence[str]) -> None:
    """Have these domains on disk and unchanged, or raise a UserError that says how to."""
    info = dataset(study, name)
    if _lacking(study, name, domains) or leftovers(study, name):
        with changing(study, name):
            if _lacking(study, name, domains):
                if info.layout != "generated":
                    raise UserError(f"{info.title} is missing: {how_to_supply(study, name)}")
                from mldan.data import demo

                take_in(study, info, demo.samples(info))
    stored = manifest.read(study, name)
    for code in domains:
        for split in stored[code].splits.values():
            verify(study, name, split)


def add(study: Study, name: str, path: Path, only: str | None = None) -> list[str]:
    with changing(study, name):
        return take_from(study, dataset(study, name), path, only)


def how_to_supply(study: Study, name: str) -> str:
    return f"mldan data add {name} PATH"


def _lacking(study: Study, name: str, domains: Sequence[str]) -> list[str]:
    stored = manifest.read(study, name)
    wanted = manifest.current_digests(study, name, domains)
    return [code for code in wanted if code not in stored or stored[code].digest != wanted[code]]
