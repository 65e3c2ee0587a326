"""The papers' claims, read from `config/claims.yaml`."""

from typing import Literal, Self

from pydantic import RootModel, StrictFloat, StrictStr, model_validator

from mldan.plan.strict import Strict, parse, read_yaml
from mldan.plan.study import Names, config_dir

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
            return self.pairs
        return [(self.best, label) for label in labels if label != self.best]


def load_claims() -> list[Claim]:
    path = config_dir() / "claims.yaml"
    saved = read_yaml(path) if path.exists() else None
    return parse(RootModel[list[Claim]], saved or [], path).root
