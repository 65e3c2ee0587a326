"""Messages and progress bars. All go to stderr, so that stdout stays free for results."""

import sys

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(label: str, total: int, unit: str, done: int = 0) -> tqdm:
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
        leave=False,
        dynamic_ncols=True,
    )
