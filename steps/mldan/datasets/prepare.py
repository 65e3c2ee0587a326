"""Making a dataset present, by whichever means it has."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from mldan.console import say
from mldan.datasets import manifest, supply
from mldan.datasets.intake import changing, take_in
from mldan.datasets.pack import verify
from mldan.errors import UserError
from mldan.plan.catalogue import DatasetInfo, dataset
from mldan.plan.study import Study, load_study


def verify_stored(study: Study, name: str) -> None:
    """Stop if what is on disk has changed. Reused records would otherwise never look at it."""
    for domain in manifest.read(study, name).values():
        for split in domain.splits.values():
            if (study.data_dir / name / split.file).exists():
                verify(study, name, split)


def add(study: Study, name: str, path: Path, only: str | None = None) -> None:
    """Take in a user's copy of a benchmark, in place of any stored domains that it also holds."""
    info = dataset(study, name)
    if info.layout == "generated":
        raise UserError(f"{name} is drawn on this machine when it is needed: nothing to add")
    if info.layout == "own":
        raise UserError(f"{name} is your own benchmark, and needs no adding: {_own_advice(name)}")
    info.check_domains([only] if only else [])
    if not path.exists():
        raise UserError(f"{path} does not exist")
    with changing(study, name):
        added = supply.add(study, info, path, only)
    stored = manifest.read(study, name)
    for code in dict.fromkeys(added):
        count = sum(split.images for split in stored[code].splits.values())
        say(f"Added {_named(info, [code])}: {count:,} images, digest {stored[code].digest[:12]}")
    if absent := [code for code in info.domains if code not in stored]:
        say(f"{info.title} still lacks {_named(info, absent)}.")
    else:
        say(f"{info.title} is complete, in {study.data_dir / name}.")


def how_to_supply(study: Study, name: str) -> str:
    layout = dataset(study, name).layout
    if layout == "own":
        return _own_advice(name)
    if layout == "generated":
        return "snakemake --cores 1 all_tables"
    command, saved = ["mldan", "data", "add", name, "PATH"], load_study()
    for setting in ("data_dir", "cache_dir"):
        if getattr(study, setting) != getattr(saved, setting):
            command += ["--config", f"{setting}={getattr(study, setting)}"]
    return shlex.join(command)


def _own_advice(name: str) -> str:
    return f"name its folders under benchmarks.{name}.domains in config/config.yaml"


def _named(info: DatasetInfo, codes: Sequence[str]) -> str:
    return ", ".join(f"{code} ({info.domains[code].title})" for code in codes)


def lacking_domains(study: Study, name: str, domains: Sequence[str]) -> list[str]:
    stored = manifest.read(study, name)
    wanted = manifest.current_digests(study, name, domains)
    return [code for code in wanted if code not in stored or stored[code].digest != wanted[code]]


def obtain_domains(study: Study, info: DatasetInfo, codes: list[str]) -> None:
    if info.layout == "generated":
        from mldan.datasets import demo

        take_in(study, info, demo.samples(info))
    elif info.layout == "own":
        from mldan.datasets.own import OwnDomains

        take_in(study, info, OwnDomains(study, info.name).samples(codes))
    else:
        from mldan.datasets import mirrors

        say(f"{info.title} is not on disk. Its terms of use: {info.terms}")
        reasons = mirrors.fetch(study, info, codes)
        if lacking := lacking_domains(study, info.name, codes):
            lines = [f"{info.title} lacks {_named(info, lacking)}:", *(f"  {r}" for r in reasons)]
            home = f" (its home is {info.home})" if info.home else ""
            lines.append(f"Get a copy{home}, then run: {how_to_supply(study, info.name)}")
            raise UserError("\n".join(lines))
