"""The `mldan` command. Commands import their work lazily, so that help appears at once."""

import errno
import sys

import typer

from mldan.cli import adapt, data, runs, study
from mldan.errors import UserError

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
app.command(hidden=True)(runs.job)
app.command(hidden=True)(runs.report)
app.command(hidden=True)(runs.save)


def main() -> None:
    try:
        app(prog_name="mldan")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            where = f" while writing {error.filename}" if error.filename else ""
            sys.exit(
                f"Error: the disk is full{where}. Finished work is safe: "
                "free some space and repeat the command."
            )
        sys.exit(f"Error: {error}")
