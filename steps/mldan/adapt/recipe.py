"""The settings that `adapt` trains with: one recipe for all data, under the user's changes."""

import math
from typing import Any

from mldan.adapt.options import DEFAULT_METHOD, Options
from mldan.errors import UserError
from mldan.plan.presets import load_preset
from mldan.plan.settings import TrainSettings, method_settings
from mldan.plan.strict import parse
from mldan.plan.study import template_dir

# The recipes are ResNet-50's. Transformers lose what they know at its learning rate.
FINETUNED: dict[str, Any] = {"backbone_lr_share": 0.01, "validation_share": 0.1, "probe": True}
# These follow from the options, and --set would not reach them.
FIXED = {"backbone": "--backbone", "frozen": "--finetune", "resize": "--size", "crop": "--size"}

FEWEST_STEPS, PASSES, BATCH = 1000, 6, 32


def settings_for(method: str, options: Options, images: int) -> TrainSettings:
    """`images` is the size of the larger domain."""
    if fixed := FIXED.keys() & options.settings.keys():
        raise UserError(f"'{min(fixed)}' is not for --set here. Use {FIXED[min(fixed)]}.")
    kind = method_settings(method)
    steps = max(FEWEST_STEPS, math.ceil(PASSES * images / BATCH))
    frozen = load_preset("adapt", template_dir() / "config").settings("", "", method)
    ours = (FINETUNED if options.finetune else frozen) | {"steps": steps}
    values = {key: value for key, value in ours.items() if key in kind.model_fields}
    # The baseline shares the changes that it has a setting for.
    chosen = method == (options.method or DEFAULT_METHOD)
    changes = {k: v for k, v in options.settings.items() if chosen or k in kind.model_fields}
    return parse(kind, values | changes, f"Settings of {method}")
