"""The exceptions. Each is also the built-in one that a Python programmer would expect."""


class DriftkickError(Exception):
    """The base of the others."""


class InputError(DriftkickError, ValueError):
    """A file or an argument is wrong, or asks for physics that Driftkick lacks."""


class OpticsError(InputError):
    """The lattice is unstable or has no closed orbit, or a fit has no solution."""


class MissingFileError(FileNotFoundError, InputError):
    """There is no such file to read."""


class NotFoundError(InputError, KeyError):
    """No element or variable has that name."""

    __str__ = Exception.__str__  # KeyError's would quote the message


class OutOfMemoryError(DriftkickError, MemoryError):
    """On the host or on the GPU."""


class OutputError(DriftkickError, OSError):
    """A file could not be written."""


class DeviceError(DriftkickError, RuntimeError):
    """The device is missing or has failed."""


class StateError(DriftkickError, RuntimeError):
    """The object is closed or out of date, or another thread is using it."""


class DriftkickWarning(UserWarning):
    """Something about the input that may change what a result means."""
