"""A task's name: its source domains joined by `+`, a dash, and its target, as in `A+C+P-S`."""

from collections.abc import Iterable, Sequence
from itertools import permutations

from mldan.errors import UserError
from mldan.plan.strict import unknown

LEAVE_ONE_OUT = "leave-one-out"


def task_name(sources: Iterable[str], target: str) -> str:
    return f"{'+'.join(sources)}-{target}"


def task_domains(task: str) -> tuple[str, ...]:
    """The sources, then the target."""
    sources, _, target = task.rpartition("-")
    return *sources.split("+"), target


def all_pairs(domains: Iterable[str]) -> list[str]:
    return [task_name([source], target) for source, target in permutations(domains, 2)]


def spelled_out(tasks: Iterable[str], domains: Sequence[str], dataset: str) -> tuple[str, ...]:
    """Checked, and with the sources in the dataset's order, so that equal tasks have one name."""
    found: list[str] = []
    for task in tasks:
        if task == LEAVE_ONE_OUT:
            found += [task_name([d for d in domains if d != target], target) for target in domains]
            continue
        *sources, target = named = task_domains(task)
        if not set(named) <= set(domains) or len(set(named)) < len(named):
            if task.lower().startswith("leave"):
                raise UserError(unknown("task", task, [LEAVE_ONE_OUT]))
            raise UserError(
                f"{dataset} has no task '{task}'. Write SOURCE-TARGET or SOURCE+SOURCE-TARGET, "
                f"such as {all_pairs(domains)[0]}. Its domains: {', '.join(domains)}."
            )
        found.append(task_name(sorted(sources, key=domains.index), target))
    return tuple(dict.fromkeys(found))
