"""The error that users see as one message, without a traceback."""

import errno
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# How torch and Python say it, other than by a MemoryError.
OUT_OF_MEMORY = re.compile("can't allocate memory|out of memory|bad_alloc|can't start new thread")


class UserError(Exception):
    """Something the user can put right. The message names the cause and, if it can, the fix."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with one message for whatever the user can put right."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not OUT_OF_MEMORY.search(str(error)):
            raise
        sys.exit(
            "Error: there is not enough memory. Finished work is safe: repeat the command with "
            "more memory, or with fewer images or classes, or a smaller batch_size."
        )
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            where = f" while writing {error.filename}" if error.filename else ""
            sys.exit(
                f"Error: the disk is full{where}. Finished work is safe: "
                "free some space and repeat the command."
            )
        sys.exit(f"Error: {error}")
