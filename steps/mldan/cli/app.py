"""The `mldan` command. Commands import their work lazily, so that help appears at once."""

from typing import Annotated

import typer

from mldan import __version__
from mldan.cli import adapt, data, runs, study
from mldan.errors import plain_errors

app = typer.Typer(
    help="Reproduce unsupervised domain adaptation for images, then use it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mldan {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


app.add_typer(data.app, name="data")
app.command()(study.init)
app.command()(study.status)
app.command()(runs.train)
app.command()(runs.work)
app.command()(adapt.adapt)
app.command()(adapt.predict)
app.command()(adapt.export)
app.command()(study.check)
app.command()(study.verify)


def main() -> None:
    with plain_errors():
        app(prog_name="mldan")
