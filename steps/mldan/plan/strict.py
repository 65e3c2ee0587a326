"""Reading settings: unknown keys and impossible values become one clear message."""

import difflib
from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from mldan.errors import UserError


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _as_typed(cls, given: Any, convert: Callable[[Any], Any]) -> Any:
        """pydantic would make 1 of `true`, and 2 of `2.000`, which may mean two thousand."""
        value = convert(given)
        several = isinstance(value, tuple) and not isinstance(given, str | int | float)
        for typed, read in zip(given, value, strict=False) if several else [(given, value)]:
            read = read[0] if isinstance(read, tuple) and read else read
            if type(read) in (int, float) and isinstance(typed, bool):
                raise ValueError("give a number")
            if type(read) is int and isinstance(typed, str) and "." in typed:
                raise ValueError("give a whole number, without a point")
        return value


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that does not exist."""
    known = list(known)
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Known: {', '.join(known)}."
    return f"unknown {kind} '{name}'. {hint}"


def parse[Model: BaseModel](model: type[Model], values: Any, origin: object) -> Model:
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
