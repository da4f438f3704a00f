"""Errors whose message is written for the user, and shown without a traceback."""


class InputError(ValueError):
    """The data or settings cannot be analysed. The message names the cause and the way out."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class DoesNotApplyError(InputError):
    """The input is sound, but this method cannot say anything about it."""
