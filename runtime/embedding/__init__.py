"""Running a shader inside another program, frame by frame, on that program's device and buffers."""

from .arrays import BorrowedArray, OwnedArray, borrow
from .host import Host
from .lent import CudaContext

__all__ = ["BorrowedArray", "CudaContext", "Host", "OwnedArray", "borrow"]
