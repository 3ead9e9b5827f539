"""The C structures of kjudge/solution.h and worker/runner.hpp, for ctypes."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_int64, c_uint64, c_void_p
from enum import IntEnum

CPU, CUDA = 1, 2
ATTR_INTS, ATTR_REAL, ATTR_TEXT = range(3)
_FLOAT8 = {10: "e4m3fn", 11: "e4m3fnuz", 12: "e5m2", 13: "e5m2fnuz"}
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}


class Status(IntEnum):
    OK = 0
    UNSUPPORTED = 1
    ERROR = 2
    SKIPPED = 3
    NOT_A_SOLUTION = 4
    OUT_OF_MEMORY = 5
    WRONG_RESULT = 6


class RefusalError(Exception):
    """Ends a request with a status other than OK."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape_pointer", POINTER(c_int64)),
        ("strides_pointer", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    @property
    def dtype(self) -> str:
        """The name that NumPy and PyTorch share."""
        if self.code in _FLOAT8:
            return f"float8_{_FLOAT8[self.code]}"
        return f"{_KINDS[self.code]}{self.bits}" if self.code in _KINDS else "bool"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.shape_pointer[: self.ndim])

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(self.strides_pointer[: self.ndim])

    @property
    def element_bytes(self) -> int:
        return int(self.bits) // 8

    @property
    def span_bytes(self) -> int:
        if 0 in self.shape:
            return 0
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides))
        return (last + 1) * self.element_bytes


class Attr(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int32),
        ("ints", POINTER(c_int64)),
        ("count", c_int64),
        ("real", ctypes.c_double),
        ("text", c_char_p),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("abi_version", ctypes.c_uint32),
        ("threads", c_int32),
        ("input_count", c_int32),
        ("output_count", c_int32),
        ("attr_count", c_int32),
        ("rank", c_int32),
        ("ranks", c_int32),
        ("mpi_comm", c_int32),
        ("inputs", POINTER(Tensor)),
        ("outputs", POINTER(Tensor)),
        ("attrs", POINTER(Attr)),
        ("cuda_stream", c_void_p),
        ("state", c_void_p),
        ("message", c_void_p),
        ("message_size", c_int64),
        ("is_weight", POINTER(ctypes.c_uint8)),
        ("random_seed", c_int64),
    )


Load = CFUNCTYPE(c_int32, c_char_p, POINTER(c_int32), c_void_p, c_int64)
Prepare = CFUNCTYPE(c_int32, POINTER(Call), c_int32, POINTER(c_uint64))
Run = CFUNCTYPE(c_int32, c_int32, c_int32, c_int32)
RunTraced = CFUNCTYPE(c_int32, c_int32)
Release = CFUNCTYPE(None)
WarmUp = CFUNCTYPE(c_int32, c_char_p, c_void_p, c_int64)


class Runner(ctypes.Structure):
    _fields_ = (
        ("load", Load),
        ("prepare", Prepare),
        ("run", Run),
        ("release", Release),
        ("warm_up", WarmUp),
        ("forget", Release),
        ("run_traced", RunTraced),
    )
