"""What can be computed: a run, or an evaluation of a run's weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from mldan.plan import code
from mldan.plan.settings import NoiseSettings, TrainSettings, method_module

EvaluationKind = Literal["noise", "distance", "embedding"]


@dataclass(frozen=True, eq=False)
class Run:
    """The planner hands out one object for equal runs, whichever tables ask for them."""

    dataset: str
    task: str
    method: str
    seed: int
    settings: TrainSettings
    pretrained: str | None

    @property
    def domains(self) -> tuple[str, str]:
        source, target = self.task.split("-")
        return source, target

    @cached_property
    def settings_digest(self) -> str:
        return code.short_hash([self.settings.model_dump(mode="json"), self.pretrained])

    @property
    def code_digest(self) -> str:
        return code.digest(
            method_module(self.method),
            "mldan.models.backbones",
            "mldan.train.loop",
            "mldan.train.inputs",
            "mldan.evaluate.scoring",
            "mldan.data.pixels",
        )

    @property
    def name(self) -> str:
        return f"{self.method}-seed{self.seed}-{self.settings_digest}"

    def __str__(self) -> str:
        return f"{self.dataset} {self.task} {self.method} seed {self.seed}"


@dataclass(frozen=True)
class Evaluation:
    kind: EvaluationKind
    run: Run
    noise: NoiseSettings | None = None
    # For distances: the run whose most confused pair of classes is examined.
    reference: Run | None = None

    @property
    def code_digest(self) -> str:
        return code.digest(f"mldan.evaluate.{self.kind}")

    @property
    def settings(self) -> dict[str, Any]:
        return self.noise.model_dump(mode="json") if self.noise else {}

    def __str__(self) -> str:
        return f"{self.kind} of {self.run}"
