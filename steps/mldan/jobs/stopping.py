"""Putting off a request to stop until the run's state is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Slurm sends the first before it ends a job; Ctrl-C sends the second.
SIGNALS = (signal.SIGTERM, signal.SIGINT)


@contextmanager
def deferred_stop() -> Iterator[list[int]]:
    """Yields a list that fills once a signal has come. The signal takes effect on leaving."""
    received: list[int] = []
    # Python gives signals to the main thread only.
    caught = SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in caught
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
