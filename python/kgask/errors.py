"""What kgask raises.

A file that cannot be opened or written is an `OSError`, and Ctrl-C a `KeyboardInterrupt`.
"""


class KgaskError(Exception):
    """The base of kgask's own errors."""

    def __str__(self) -> str:
        return str(self.args[0])


class InputError(KgaskError, ValueError):
    """A file or a data frame cannot be understood. In a data frame, `line` is the row's number from 1."""

    def __init__(self, message: str, path: str, line: int | None = None) -> None:
        super().__init__(message, path, line)
        self.path, self.line = path, line


class QueryError(KgaskError, ValueError):
    """A query is wrong at the characters `query[span[0]:span[1]]`."""

    def __init__(self, message: str, query: str, span: tuple[int, int]) -> None:
        super().__init__(message, query, span)
        self.query, self.span = query, span


class GraphError(KgaskError, ValueError):
    """The graph as a whole cannot serve the job."""


class SettingError(KgaskError, ValueError):
    """An argument is out of range."""


class UnknownNameError(KgaskError, LookupError):
    """A name matches no entity, relation or kind, or several."""


class UnsupportedError(KgaskError, ValueError):
    """A solver or a format cannot take this query."""


class ModelFileError(KgaskError, ValueError):
    """A file is no model, is damaged, or needs a newer kgask."""


class DivergedError(KgaskError, ArithmeticError):
    """Training left the range of floating-point numbers."""


class OutOfMemoryError(KgaskError, MemoryError):
    """A job was refused because it would not fit in memory."""


class DeviceError(KgaskError, RuntimeError):
    """A GPU cannot be used, or stopped working."""


class KgaskWarning(UserWarning):
    """Something may make a result differ from what you expect."""
