"""What a user can say about labelled images whose folders or columns are ambiguous."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt

from mldan.plan.strict import Strict


class Layout(Strict):
    """A column is given by its heading, or by its number from 1."""

    path_column: str | None = None
    label_column: str | None = None
    # The folder where a label file's paths start.
    images: Path | None = None
    # COLUMN=VALUE: read only the rows that have it.
    where: Annotated[str, Field(pattern="=")] | None = None
    # 1 if the folders directly inside the given one are the classes, 2 if theirs are, ...
    class_level: PositiveInt | None = None
