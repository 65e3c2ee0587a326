"""What can be computed: a run, or an evaluation of a run's weights."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, get_args

from mldan.plan import code
from mldan.plan.ledger import ledger
from mldan.plan.settings import (
    NoiseSettings,
    TrainSettings,
    method_module,
    method_settings,
    own_file,
)
from mldan.plan.tasks import task_domains

EvaluationKind = Literal["noise", "distance", "embedding", "confusion"]
Mode = Literal["frozen", "fine-tuned", "from-scratch"]
# Settings that every method gained, at the values that earlier runs had without them.
NEUTRAL = {"target_classes": "all", "backbone_statistics": "batch"}


def _modules(method: str) -> tuple[str, ...]:
    own = method_module(method)
    return (
        "mldan.stages.train",
        code.LOADER,
        own,
        *([] if own_file(method) else [f"{own}_settings"]),
    )


def run_digest(method: str) -> str:
    return code.digest(*_modules(method))


def evaluation_digest(kind: EvaluationKind) -> str:
    others = (f"mldan.evaluate.{other}" for other in get_args(EvaluationKind) if other != kind)
    return code.digest("mldan.stages.evaluate", code.LOADER, without=tuple(others))


@cache
def unused_settings(method: str) -> dict[str, Any]:
    """The defaults of the settings that no code of this method's runs names."""
    # `hidden` has been part of every run's name from the start, though some methods ignore it.
    named, fields = code.words(*_modules(method)) | {"hidden"}, method_settings(method).model_fields
    return {key: field.default for key, field in fields.items() if key not in named}


@cache
def _settings_digest(method: str, settings: TrainSettings, pretrained: str | None) -> str:
    """Less the settings whose value does nothing, so that adding one renames no run."""
    idle = unused_settings(method) | NEUTRAL | ledger().neutral.get(method, {})
    values = settings.model_dump(mode="json").items()
    kept = {key: value for key, value in values if key not in idle or idle[key] != value}
    return code.short_hash([kept, pretrained])


@dataclass(frozen=True, eq=False)
class Run:
    """The planner hands out one object for equal runs, whichever tables ask for them."""

    dataset: str
    task: str
    method: str
    seed: int
    settings: TrainSettings
    pretrained: str | None
    # Why it cannot be trained: a mistake in the file of one of the study's own methods.
    fault: str | None = None

    @property
    def domains(self) -> tuple[str, ...]:
        return task_domains(self.task)

    @property
    def sources(self) -> tuple[str, ...]:
        return self.domains[:-1]

    @property
    def target(self) -> str:
        return self.domains[-1]

    @property
    def mode(self) -> Mode:
        if self.settings.frozen:
            return "frozen"
        return "fine-tuned" if self.pretrained else "from-scratch"

    @property
    def subject(self) -> str:
        """What golden runs vouch for at once."""
        return f"{self.method} {self.mode}"

    @property
    def settings_digest(self) -> str:
        if self.fault:
            return code.short_hash(self.settings.model_dump(mode="json"))
        return _settings_digest(self.method, self.settings, self.pretrained)

    @property
    def code_digest(self) -> str:
        return code.short_hash(self.fault) if self.fault else run_digest(self.method)

    @cached_property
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
    def subject(self) -> str:
        return f"{self.kind} {self.run.mode}"

    @property
    def code_digest(self) -> str:
        return evaluation_digest(self.kind)

    @property
    def settings(self) -> dict[str, Any]:
        return self.noise.model_dump(mode="json") if self.noise else {}

    def __str__(self) -> str:
        return f"{self.kind} of {self.run}"
