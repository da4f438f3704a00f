"""Errors whose message is written for the user, and shown without a traceback."""


class InputError(ValueError):
    """The data or settings cannot be analysed. The message names the cause and the way out.

    `setting` names the setting that mends it, if one does. A command then adds its option, and a
    page points to its control, so the message itself speaks of neither.

    >>> from apportion import SurveySettings
    >>> try:
    ...     SurveySettings.parse({"drivers": ["Days active"]})
    ... except InputError as error:
    ...     print(error.setting, "|", error)
    outcome | Choose the outcome.
    """

    def __init__(self, message: str, *, setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting


class TooLargeError(InputError):
    """The input is past a stated limit."""


class DoesNotApplyError(InputError):
    """The input is sound, but this method cannot say anything about it."""
