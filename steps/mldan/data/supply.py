"""Reading a dataset from a folder or an archive that the user has, or that was downloaded."""

from pathlib import Path

from mldan.data.intake import take_in
from mldan.data.layouts import in_class_folders
from mldan.data.members import members
from mldan.errors import UserError
from mldan.plan.catalogue import DatasetInfo
from mldan.plan.study import Study


def take_from(study: Study, info: DatasetInfo, path: Path, only: str | None = None) -> list[str]:
    added = take_in(study, info, in_class_folders(info, members(path), only))
    if not added:
        raise UserError(f"{path} holds no domain of {info.title}")
    return added
