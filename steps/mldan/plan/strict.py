"""Reading settings: unknown keys and impossible values become one clear message."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from mldan.errors import UserError


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


Model = TypeVar("Model", bound=BaseModel)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that does not exist."""
    known = list(known)
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Known: {', '.join(known)}."
    return f"unknown {kind} '{name}'. {hint}"


def parse(model: type[Model], values: Any, origin: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(map(str, problem["loc"]))
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
                problems.append(unknown("setting", key, model.model_fields))
            elif problem["type"] == "extra_forbidden":
                problems.append(f"unknown setting '{key}'")
            elif problem["type"] == "missing":
                problems.append(f"'{key}' is missing")
            else:
                problems.append(f"{key}={problem['input']!r}: {message}" if key else message)
        raise UserError(f"{origin}: {'; '.join(problems)}") from None


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), Loader=yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None


def yaml_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.yaml"))
