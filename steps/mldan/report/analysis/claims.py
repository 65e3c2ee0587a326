"""The papers' claims, read from `config/claims.yaml`."""

import re
from typing import Literal, Self

from pydantic import RootModel, StrictFloat, StrictStr, model_validator

from mldan.plan.strict import Strict, parse
from mldan.plan.study import Names, config_dir
from mldan.plan.yaml_files import read_yaml, yaml_files

MeasureName = Literal["accuracy", "learning-speed", "separation", "noise-drop", "classes-harmed"]


class Claim(Strict):
    id: str
    text: str
    tables: Names
    tasks: Names | None = None
    measure: MeasureName = "accuracy"
    best: str | None = None
    pairs: list[tuple[str, StrictStr | StrictFloat]] = []

    @model_validator(mode="after")
    def _compares_something(self) -> Self:
        if (self.best is None) == (not self.pairs):
            raise ValueError(f"claim '{self.id}' needs either 'best' or 'pairs'")
        return self

    def pairs_among(self, labels: list[str]) -> list[tuple[str, str | float]]:
        if self.best is None:
            return [(a, b if b in labels else _as_number(b)) for a, b in self.pairs]
        return [(self.best, label) for label in labels if label != self.best]


def _as_number(rival: str | float) -> str | float:
    """YAML leaves `80.50` as it was typed, since it may be a label."""
    return float(rival) if re.fullmatch(r"-?\d+(\.\d+)?", str(rival)) else rival


def load_claims() -> list[Claim]:
    path = yaml_files(config_dir()).get("claims")
    saved = path and read_yaml(path)
    return parse(RootModel[list[Claim]], saved or [], path).root
