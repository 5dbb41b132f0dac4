"""A beam's array on a GPU, for other libraries to use in place."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partialmethod
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from ._c import ffi
from ._dlpack import capsule
from ._structs import real_array

if TYPE_CHECKING:
    from ._particles import Hold
    from .beam import Beam

_DLPACK_CUDA = 2
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2}


class GpuArray:
    """For `cupy.asarray`, `torch.from_dlpack` and their kin, which share its memory.

    That stays valid for as long as they refer to it. Driftkick's calls wait for the work of all
    streams and finish their own, so a consumer has nothing to synchronise.
    """

    def __init__(self, beam: Beam, name: str, hold: Hold) -> None:
        self._beam, self._name, self._hold, self._device = beam, name, hold, beam.device
        memory, self._shape, self._dtype = hold.locate(name)
        self._address = int(ffi.cast("uintptr_t", memory))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def device(self) -> str:
        return self._device

    def get(self) -> NDArray[Any]:
        """A copy on the host."""
        return self._beam._copy_of(self._name)

    def _change(self, operation: Callable[[Any, Any], Any], other: object) -> Self:
        """By way of the host; CuPy or PyTorch is quicker."""
        setattr(self._beam, self._name, operation(self.get(), real_array("the operand", other)))
        return self

    __iadd__ = partialmethod(_change, operator.add)
    __isub__ = partialmethod(_change, operator.sub)
    __imul__ = partialmethod(_change, operator.mul)
    __itruediv__ = partialmethod(_change, operator.truediv)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "data": (self._address, False),
            "shape": self.shape,
            "typestr": self.dtype.str,
            "strides": None,
            "stream": None,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, int(self.device.partition(":")[2])

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        here = self.__dlpack_device__()
        if dl_device == (1, 0) and copy is not False:
            return self.get().__dlpack__(max_version=max_version, copy=True)
        if copy or (dl_device is not None and tuple(dl_device) != here):
            raise BufferError(
                f"the array can only be shared on {self.device}, or copied to the CPU"
            )
        rows, columns = (0, *self.shape)[-2:]
        kind = _DLPACK_CODES[self.dtype.kind], 8 * self.dtype.itemsize
        versioned = max_version is not None and max_version[0] >= 1
        return capsule(self._hold, self._address, here, kind, rows, columns, versioned)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError(
            f"the array is on {self.device}: copy it with .get(), or share it with "
            "cupy.asarray or torch.from_dlpack"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("an array on a GPU does not pickle or copy; use its beam, or .get()")

    def __repr__(self) -> str:
        return f"<GpuArray on {self.device}: {self.dtype} of shape {self.shape}>"
