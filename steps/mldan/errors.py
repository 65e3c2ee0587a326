"""The error that users see as one message, without a traceback."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something the user can put right. The message names the cause and, if it can, the fix."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with one message for whatever the user can put right."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            where = f" while writing {error.filename}" if error.filename else ""
            sys.exit(
                f"Error: the disk is full{where}. Finished work is safe: "
                "free some space and repeat the command."
            )
        sys.exit(f"Error: {error}")
