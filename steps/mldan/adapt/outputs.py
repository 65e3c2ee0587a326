"""Refusing, before any long work, a place that cannot or should not be written."""

import os
from pathlib import Path

from mldan.errors import UserError


def claim_folder(folder: Path, overwrite: bool) -> None:
    _check_writable(folder)
    if folder.is_dir() and any(folder.iterdir()) and not overwrite:
        raise UserError(f"{folder} is not empty. Choose another folder, or add --overwrite.")


def claim_file(file: Path, overwrite: bool) -> None:
    _check_writable(file.parent)
    # A device or a pipe would be replaced, not written to.
    if file.exists() and not file.is_file():
        raise UserError(f"{file} is not a plain file. Name a file to write.")
    if file.exists() and file.stat().st_size and not overwrite:
        raise UserError(f"{file} exists. Choose another name, or add --overwrite.")


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} is not writable.")
