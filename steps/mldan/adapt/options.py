"""What a user may choose, and the defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from mldan.plan.layout import Layout

Device = Literal["auto", "cpu", "cuda"]

DEFAULT_METHOD = "consensus"
BASELINE = "source-only"
UNKNOWN = "unknown"
MODEL_FILE = "model.safetensors"


def _no_choices() -> "Layout":
    from mldan.plan.layout import Layout  # `mldan --help` does without pydantic.

    return Layout()


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each is the option of `mldan adapt` with the same name; `settings` is `--set`."""

    # None is the default method, given up for source-only if it shows signs of harm.
    method: str | None = None
    backbone: str = "vit_small_patch14_dinov2.lvd142m"
    weights: Path | None = None
    size: int | None = None
    flips: bool = False
    finetune: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    device: Device = "auto"
    cache: Path | None = None
    skip_unreadable: bool = False
    train_labels: Sequence[Path] = ()
    unknown: bool = False
    ask: int = 20
    # For folders or columns that are ambiguous: SOURCE's, and those of `labels`.
    layout: "Layout" = field(default_factory=_no_choices)
    labels_layout: "Layout" = field(default_factory=_no_choices)
