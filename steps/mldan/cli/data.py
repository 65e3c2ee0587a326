"""`mldan data`: supplying datasets."""

from pathlib import Path
from typing import Annotated

import typer

from mldan.cli.options import Config, study_from

app = typer.Typer(help="Supply datasets.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="office31, office-home, imageclef, visda, ...")],
    path: Annotated[Path, typer.Argument(help="A folder, or a zip or tar archive.")],
    domain: Annotated[
        str | None, typer.Option(help="Take only this domain, whatever its folder is called.")
    ] = None,
    config: Config = None,
) -> None:
    """Verify a local copy of a dataset, or of some of its domains, and take it in."""
    from mldan.datasets import prepare
    from mldan.plan.study import expanded

    prepare.add(study_from(config), name, expanded(path), domain)
