"""The failures of running a program."""

from ..edsl.errors import ShadeloomError

NO_MEMORY = "There is not enough memory: use a smaller size, or close other programs"


class BadArgument(ShadeloomError):
    """A name, type, shape or value does not fit the program. Nothing has run."""


class CompileError(ShadeloomError):
    """The target's compiler refused a program."""


class DeviceError(ShadeloomError):
    """The device could not do what was asked, or its worker died."""


class OutOfMemory(DeviceError):
    """The host or the device has no room for the work."""


class OutOfBlocks(DeviceError):
    """A field had no block for a store, so the results of that work are not given."""


class WorkerKilled(DeviceError):
    """The system or a user ended the worker, so no shader is at fault."""


class NoDevice(DeviceError):
    """The backend has no adapter, driver or package to run on."""


class BadBundle(ShadeloomError):
    """A bundle, a manifest or an artifact is damaged, too new, or not what it claims."""


class LacksTarget(ShadeloomError):
    """A bundle or a hand-written kernel has no code for the backend."""


class NeedsTrust(ShadeloomError):
    """Native code was to be loaded without the user's consent."""
