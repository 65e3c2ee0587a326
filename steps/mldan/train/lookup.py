"""A method's class by its name. A study's own is checked, so that a mistake names its line."""

import importlib
import inspect
from collections.abc import Generator, Iterator
from functools import cache
from typing import Any

import torch

from mldan.methods.base import Method, Update, method_class
from mldan.plan.own_methods import blamed, mistake, module_of
from mldan.plan.settings import method_names, own_file
from mldan.train.clock import Clock
from mldan.train.feed import Feed


@cache
def find_method(name: str) -> type[Method[Any]]:
    if not (file := own_file(name)):
        return method_class(name)
    with blamed(file):
        module = importlib.import_module(module_of(file))
    defined = {
        value
        for value in vars(module).values()
        if inspect.isclass(value) and issubclass(value, Method)
        if value.__module__ == module.__name__
    }
    last = [each for each in defined if not any(each in other.__mro__[1:] for other in defined)]
    if len(last) != 1:
        found = ", ".join(sorted(each.__name__ for each in last)) or "none"
        problem = (
            f"it needs one class that derives from mldan.methods.base.Method, and has {found}."
        )
        raise mistake(file, problem)
    if last[0].step is Method.step:
        raise mistake(file, f"{last[0].__name__} has no `step`.")
    # By its module the trainer knows that it is not ours, and does not replay it on a CPU.
    return type(last[0].__name__, (_Checked, last[0]), {"__module__": module.__name__})


def layers_of(name: str) -> str | None:
    """A built-in method that builds the same layers, so that a model needs no file of the study's.
    Empty for the plain layers, and None if it takes the method itself."""

    def builders(method: type[Method[Any]]) -> list[object]:
        return [inspect.getattr_static(method, each) for each in ("build_network", "build_neck")]

    if not own_file(name):
        return None
    method = find_method(name)
    bases = {"": Method} | {
        n: c for n in method_names() if issubclass(method, c := method_class(n))
    }
    return next((n for n, base in bases.items() if builders(base) == builders(method)), None)


class _Checked:
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        updates = super().step(feed, clock)  # type: ignore[misc]
        if not isinstance(updates, Generator):
            raise TypeError("`step` must yield its updates, not return them.")
        for update in updates:
            if problem := _problem(update):
                # Raised at the method's own `yield`, so that the trace has that line.
                updates.throw(ValueError(problem))
            yield update


def _problem(update: object) -> str | None:
    if not isinstance(update, Update) or not isinstance(update.terms, dict) or not update.terms:
        return "`step` must yield Update({name: loss, ...})."
    for name, term in update.terms.items():
        if not torch.is_tensor(term):
            return f"the term '{name}' is a {type(term).__name__}, not a tensor."
        if term.dim():
            return f"the term '{name}' has shape {tuple(term.shape)}, but must be one number."
    if not any(term.requires_grad for term in update.terms.values()):
        return "no term of this update has a gradient."
    return None
