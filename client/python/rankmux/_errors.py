"""The statuses of rankmux.h, as exceptions."""


class Error(RuntimeError):
    """Any failure of rankmux."""


class Cancelled(Error):
    """The request was cancelled as asked."""


class InvalidArgument(Error, ValueError):
    """The input was refused. Nothing was computed or written."""


class ResourceExhausted(Error):
    """Out of memory, or past a limit of the session."""


class Unavailable(Error):
    """There is no daemon."""


class DataLost(Error):
    """A restart of the daemon has cost this array or these tensors."""


BY_STATUS: dict[int, type[Error]] = {
    1: Cancelled,
    3: InvalidArgument,
    5: InvalidArgument,  # A handle of another client.
    8: ResourceExhausted,
    14: Unavailable,
    15: DataLost,
}
