"""Expected failures. Each message is one sentence, written for whoever has to act on it."""


class WittiestError(Exception):
    """A failure that is shown without a traceback."""


class UsageError(WittiestError):
    """A wrong call, bad settings or an unreadable file."""


class ModelError(WittiestError):
    """A model is missing, damaged or failed."""


class BusyError(WittiestError):
    """There is no room for more work, or the program is stopping."""


class DeadlineError(WittiestError):
    """The request ran out of time."""
