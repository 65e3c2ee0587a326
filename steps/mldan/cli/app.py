"""The `mldan` command. Commands import their work lazily, so that help appears at once."""

import typer

from mldan.cli import adapt, data, runs, study
from mldan.errors import plain_errors

app = typer.Typer(
    help="Reproduce unsupervised domain adaptation for images, then use it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(data.app, name="data")
app.command()(study.init)
app.command()(study.status)
app.command()(runs.train)
app.command()(runs.work)
app.command()(adapt.adapt)
app.command()(adapt.predict)
app.command()(adapt.export)
app.command()(study.verify)


def main() -> None:
    with plain_errors():
        app(prog_name="mldan")
