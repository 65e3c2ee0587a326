"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from mldan.errors import UserError

if TYPE_CHECKING:
    from mldan.plan.study import Study

Preset = Annotated[
    str | None, typer.Option(help="demo, frozen, short or paper.", show_default=False)
]
Config = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Change a setting of config.yaml. May be repeated."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run wrote.")]


def assignments(pairs: list[str] | None) -> dict[str, Any]:
    from mldan.plan.study import merged
    from mldan.plan.yaml_files import from_yaml

    values: dict[str, Any] = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"'{pair}' is not of the form key=value")
        values = merged(values, {key.strip(): from_yaml(value, f"The value of '{key}'")})
    return values


def study_from(config: list[str] | None, preset: str | None = None) -> "Study":
    from mldan.plan.study import load_study

    return load_study(assignments(config) | ({"preset": preset} if preset else {}))
