"""The error that users see as one message, without a traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and, if it can, the fix."""
