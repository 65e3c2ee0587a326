"""Which golden runs there are, and what each vouches for."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

from mldan.plan.runs import EvaluationKind, Mode
from mldan.plan.settings import TrainSettings, method_names, method_settings

BASELINE = "source-only"
# Few steps, through every phase, with schedules and decay that are steep enough to show.
SMALL: dict[str, Any] = {
    **{"steps": 8, "history": 2, "batch_size": 8, "precision": "fp32", "per_class": 1},
    **{"lr": 0.02, "lr_decay": 0.1, "weight_decay": 0.05, "ramp_steps": 2},
    **{"source_share": 0.25, "contrast_delay": 0.25, "relabellings": 2, "encoder_updates": 2},
    **{"adapter": 16, "bottleneck": 12, "hidden": 16, "head_width": 16, "discrepancy_weight": 1},
}
RESNET = {"backbone": "resnet18", "resize": 40, "crop": 36}
OF_MODE: dict[Mode, dict[str, Any]] = {
    "frozen": RESNET | {"frozen": True, "batch_norm": "separate", "backbone_lr_share": 1},
    # A ResNet magnifies the last bits of a sum, in which processors differ, unless it moves slowly.
    "fine-tuned": RESNET | {"steps": 4, "backbone_lr_share": 1e-4},
    "from-scratch": {"backbone": "lenet", "resize": 30, "crop": 28, "backbone_lr_share": 1},
}
# What the trainer does for every method.
SHARED: list[tuple[Mode, dict[str, Any]]] = [
    ("frozen", {"validation_share": 0.3, "lr_drop_every": 3, "bottleneck": 0}),
    *(("from-scratch", {"augment": kind}) for kind in ("none", "flip", "crop", "zoom")),
    ("from-scratch", {"backbone": "dtn", "resize": 32, "crop": 32, "lr": 0.002}),
    ("frozen", {"target_classes": "long-tailed"}),
    ("from-scratch", {"target_classes": "half"}),
]


class Case(NamedTuple):
    name: str
    method: str
    mode: Mode
    settings: dict[str, Any]
    # The subjects whose numbers are called changed if this case's are.
    subjects: list[str]
    evaluation: EvaluationKind | None = None
    several_sources: bool = False


def cases(pinned: Mapping[str, dict[str, Any]]) -> Iterator[Case]:
    """A case keeps the settings that are `pinned` for it, so that a new default is no change."""

    def case(method: str, mode: Mode, changes: dict[str, Any], subjects: list[str]) -> Case:
        base, fields = f"{method} {mode}", method_settings(method).model_fields
        name = " ".join([base, *(f"{key}={value}" for key, value in changes.items())])
        values = pinned.get(name) or (pinned.get(base) or SMALL | OF_MODE[mode]) | changes
        return Case(name, method, mode, {k: v for k, v in values.items() if k in fields}, subjects)

    everyone = []
    for method in method_names():
        subjects = [f"{method} {mode}" for mode in OF_MODE]
        everyone += subjects
        yield from (case(method, mode, {}, [f"{method} {mode}"]) for mode in OF_MODE)
        usual = case(method, "frozen", {}, []).settings
        yield from (case(method, "frozen", each, subjects) for each in _variants(method, usual))
    yield from (case(BASELINE, mode, changes, everyone) for mode, changes in SHARED)
    for mode in ("frozen", "fine-tuned"):
        name = f"{BASELINE} {mode} from several sources"
        alike = [subject for subject in everyone if subject.endswith(mode)]
        yield case(BASELINE, mode, {}, alike)._replace(name=name, several_sources=True)
        if mode == "fine-tuned":
            yield case(BASELINE, mode, {"backbone_statistics": "pretrained"}, alike)
    for kind in get_args(EvaluationKind):
        for mode in OF_MODE:
            name = f"{kind} {mode}"
            yield case(BASELINE, mode, {}, [name])._replace(name=name, evaluation=kind)


def _variants(method: str, usual: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each other branch that one of the method's own settings can choose."""
    for key, field in method_settings(method).model_fields.items():
        if key in TrainSettings.model_fields:
            continue
        others = [] if key in SMALL else [field.default]
        if get_origin(field.annotation) is Literal:
            others = list(get_args(field.annotation))
        elif field.annotation is bool:
            others = [False, True]
        elif key.endswith("_width") and key not in SMALL:
            others = [0, SMALL["bottleneck"]]
        elif field.default is None or key.endswith("_weight"):
            others.append(1.0 if field.default is None else 0.0)
        yield from ({key: other} for other in others if other != usual.get(key, field.default))


# Records round losses to four digits. Weights are compared in units of their own size.
TOLERANCE, WEIGHT_TOLERANCE = 2e-3, 5e-4


def agree(first: dict[str, float], second: dict[str, float]) -> bool:
    def close(key: str) -> bool:
        if key.startswith("weights"):
            return math.isclose(first[key], second[key], abs_tol=WEIGHT_TOLERANCE)
        return math.isclose(first[key], second[key], rel_tol=TOLERANCE, abs_tol=1e-4)

    return first.keys() == second.keys() and all(map(close, first))
