"""Refusing, before any long work, a place that cannot or should not be written."""

from collections.abc import Collection, Iterable
from pathlib import Path

from mldan.errors import UserError
from mldan.files import check_writable, is_leftover
from mldan.images.find import is_image


def claim_folder(
    folder: Path, names: Collection[str], overwrite: bool, inputs: Iterable[Path | None]
) -> None:
    """`names` are the files that will be written there."""
    check_writable(folder)
    _refuse_inputs([folder / name for name in names], inputs)
    entries = list(folder.iterdir()) if folder.is_dir() else []
    present = {entry.name for entry in entries if not is_leftover(entry)}
    # A killed command may have got some of its files into place.
    unfinished = len(present) < len(entries) and present < set(names)
    if present and not (overwrite or unfinished):
        raise UserError(f"{folder} is not empty. Choose another folder, or add --overwrite.")


def claim_file(file: Path, overwrite: bool, inputs: Iterable[Path | None]) -> None:
    check_writable(file.parent)
    _refuse_inputs([file], inputs)
    if is_image(file.name):
        raise UserError(f"{file} is the name of an image. Name another file to write.")
    # A device or a pipe would be replaced, not written to.
    if file.exists() and not file.is_file():
        raise UserError(f"{file} is not a plain file. Name a file to write.")
    if file.exists() and file.stat().st_size and not overwrite:
        raise UserError(f"{file} exists. Choose another name, or add --overwrite.")


def _refuse_inputs(outputs: list[Path], inputs: Iterable[Path | None]) -> None:
    for given in filter(None, inputs):
        if given.is_file() and any(out.exists() and out.samefile(given) for out in outputs):
            raise UserError(
                f"{given} is an input, and this command would replace it. Write somewhere else."
            )
