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


class Unimplemented(Error):
    """The daemon's back end lacks this kind of work; see `Client.has_kind`."""


BY_STATUS: dict[str, type[Error]] = {
    "CANCELLED": Cancelled,
    "INVALID_ARGUMENT": InvalidArgument,
    "STALE_HANDLE": InvalidArgument,  # A handle of another client.
    "RESOURCE_EXHAUSTED": ResourceExhausted,
    "UNIMPLEMENTED": Unimplemented,
    "INTERNAL": Unavailable,  # The device has failed, and the daemon has given up.
    "UNAVAILABLE": Unavailable,
    "DATA_LOST": DataLost,
}
