"""Adapting a model to your own images: `adapt`, then `load(folder).predict(images)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mldan.adapt.options import Options

if TYPE_CHECKING:
    from mldan.adapt.model import Model, load
    from mldan.adapt.pipeline import Result, adapt
    from mldan.adapt.predictions import Prediction
    from mldan.plan.layout import Layout

__all__ = ["Layout", "Model", "Options", "Prediction", "Result", "adapt", "load"]

_HOMES = {
    "Layout": "plan.layout",
    "Model": "adapt.model",
    "load": "adapt.model",
    "Result": "adapt.pipeline",
    "adapt": "adapt.pipeline",
    "Prediction": "adapt.predictions",
}


def __getattr__(name: str) -> Any:
    """torch takes seconds to import, and `mldan --help` needs only the options."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"mldan.{_HOMES[name]}"), name)
