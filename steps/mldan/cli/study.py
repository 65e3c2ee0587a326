"""The commands about a whole study: `init`, `status` and `verify`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from mldan.cli.options import Config, Preset, study_from


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be.")],
) -> None:
    """Start a study: the workflow and its settings, with git and DVC set up."""
    from mldan.cli.template import init_study
    from mldan.plan.study import expanded

    folder = expanded(folder)
    for path in init_study(folder):
        print(f"Kept your {path}. For the package's, move it away and repeat this command.")
    print(
        "The study is ready. For the demo's tables:\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  snakemake --cores 2 all_tables"
    )


def status(
    targets: Annotated[
        list[str] | None, typer.Argument(help="Such as table_4. By default, all_tables.")
    ] = None,
    preset: Preset = None,
    config: Config = None,
) -> None:
    """Count the runs done, running, failed and to do, and estimate the time and disk left."""
    from mldan.cli.status import Status

    print(Status(study_from(config, preset), targets or ["all_tables"]).text())


def verify(
    accept: Annotated[
        bool, typer.Option("--accept", help="Take changed numbers as the new reference.")
    ] = False,
) -> None:
    """After an edit of the code: find whose numbers changed, and let other records count again."""
    from mldan.golden.verify import verify_code

    if not verify_code(accept):
        raise typer.Exit(1)
