"""Messages and progress bars. All go to stderr, so that stdout stays free for results."""

import re
import sys
from collections.abc import Iterable

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def step_line(run: str, step: int, steps: int, news: str) -> str:
    return f"{run}, step {step}/{steps}: {news}"


def is_step_line(line: str) -> bool:
    return bool(re.search(r", step \d+/\d+: ", line))


def progress(label: str, total: int, unit: str, done: int = 0, in_logs: bool = True) -> tqdm:
    """A bar with the time left. Short work shows none; a log file gets an update twice a minute."""
    interval = 0.5 if sys.stderr.isatty() else 30.0
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        unit_scale=unit == "B",
        mininterval=interval,
        maxinterval=4 * interval,
        delay=2 * interval,
        disable=not (in_logs or sys.stderr.isatty()),
        leave=False,
        dynamic_ncols=True,
    )


def some(items: Iterable[str], most: int = 10) -> str:
    listed = sorted(items)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def class_mismatch(found: set[str], expected: set[str]) -> str:
    kinds = {"missing classes": expected - found, "extra classes": found - expected}
    return "; ".join(f"{kind}: {some(names)}" for kind, names in kinds.items() if names)
