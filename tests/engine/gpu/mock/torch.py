"""As much of PyTorch as the worker calls, over device memory that it never touches."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

float32, int64 = "float32", "int64"
streams: list[int] = []
cuda = SimpleNamespace(
    is_available=lambda: True,
    set_device=lambda device: None,
    ExternalStream=lambda handle, device: handle,
    set_stream=streams.append,
    empty_cache=lambda: None,
)


@dataclass
class Tensor:
    address: int
    device: str
    dtype: str = "uint8"
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()

    @property
    def is_cuda(self) -> bool:
        return self.device != "cpu"

    def get_device(self) -> int:
        return int(self.device.split(":")[1])

    def view(self, dtype: str) -> "Tensor":
        return replace(self, dtype=dtype)

    def as_strided(self, shape: tuple[int, ...], strides: tuple[int, ...]) -> "Tensor":
        return replace(self, shape=shape, strides=strides)

    def stride(self) -> tuple[int, ...]:
        return self.strides

    def data_ptr(self) -> int:
        return self.address

    def is_conj(self) -> bool:
        return False

    is_neg = is_conj


def as_tensor(memory: Any, device: str) -> Tensor:
    return Tensor(memory.__cuda_array_interface__["data"][0], device)


def get_num_threads() -> int:
    return 1
