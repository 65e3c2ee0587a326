"""The commands about a whole study: `init`, `status`, `check` and `verify`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from mldan.cli.options import Changes, Config, Preset, assignments, study_from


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


def check(
    methods: Annotated[
        list[str] | None,
        typer.Argument(metavar="METHOD...", help="By default, all in the study's methods/ folder."),
    ] = None,
    changes: Changes = None,
) -> None:
    """Put a method through the checks that all methods share, on tiny drawn data."""
    from mldan.golden.checks import check_methods

    if not check_methods(methods or [], assignments(changes)):
        raise typer.Exit(1)


def verify(
    accept: Annotated[
        bool, typer.Option("--accept", help="Take changed numbers as the new reference.")
    ] = False,
) -> None:
    """After an edit of the code: find whose numbers changed, and let other records count again."""
    from mldan.golden.verify import verify_code

    if not verify_code(accept):
        raise typer.Exit(1)
