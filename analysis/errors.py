"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something the user can mend. The command line prints its message with no traceback."""
