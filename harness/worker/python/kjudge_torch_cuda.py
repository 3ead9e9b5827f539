"""`torch.cuda` on the emulator. A CPU build of PyTorch has the module but nothing behind it."""

import contextlib
import ctypes
import importlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Optional

from kjudge_emulation import refusing

torch: Any = importlib.import_module("torch")
_runtime = ctypes.CDLL("libkjudge_cudart.so")
_CUDA = 1  # c10::DeviceType
# By their numbers in cudaDeviceAttr.
_ATTRIBUTES = {
    "max_threads_per_block": 1,
    "shared_memory_per_block": 8,
    "warp_size": 10,
    "multi_processor_count": 16,
    "L2_cache_size": 38,
    "max_threads_per_multi_processor": 39,
    "major": 75,
    "minor": 76,
    "shared_memory_per_multiprocessor": 81,
    "regs_per_multiprocessor": 82,
    "shared_memory_per_block_optin": 97,
}


def _call(name: str, *arguments: object) -> None:
    if error := _runtime[name](*arguments):
        _runtime.cudaGetLastError()
        _runtime.cudaGetErrorString.restype = ctypes.c_char_p
        raise RuntimeError(f"CUDA error: {_runtime.cudaGetErrorString(error).decode()}")


def _ask(name: str, *arguments: object) -> int:
    answer = ctypes.c_int()
    _call(name, ctypes.byref(answer), *arguments)
    return answer.value


def _index(device: Any) -> int:
    index = device if device is None or isinstance(device, int) else torch.device(device).index
    return _ask("cudaGetDevice") if index is None or index < 0 else index


def _exchange_device(index: int) -> int:
    if index < 0:
        return -1
    earlier = _ask("cudaGetDevice")
    _call("cudaSetDevice", index)
    return earlier


class Event(torch.Event):  # type: ignore[misc]
    def __new__(cls, enable_timing: bool = False, *_others: bool, **_named: bool) -> Any:
        return super().__new__(cls, "cuda", enable_timing=enable_timing)

    def record(self, stream: Any = None) -> None:
        super().record(_plain(stream or current_stream()))

    def wait(self, stream: Any = None) -> None:
        super().wait(_plain(stream or current_stream()))


class Stream(torch.Stream):  # type: ignore[misc]
    def __new__(cls, device: Any = None, priority: int = 0, **identity: int) -> Any:
        if identity:
            return super().__new__(cls, **identity)
        return super().__new__(cls, torch.device("cuda", _index(device)), priority=priority)

    @property
    def cuda_stream(self) -> int:
        return self.stream_id  # type: ignore[no-any-return]

    def record_event(self, event: Optional[Event] = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        event.wait(self)

    def wait_stream(self, other: "Stream") -> None:
        self.wait_event(other.record_event())


def _plain(stream: Any) -> Any:
    return torch.Stream(stream.stream_id, stream.device_index, _CUDA)


def external_stream(stream_ptr: int, device: Any = None) -> Any:
    return Stream(stream_id=stream_ptr or 0, device_index=_index(device), device_type=_CUDA)


def current_stream(device: Any = None) -> Any:
    return external_stream(torch._C._accelerator_getStream(_index(device)).stream_id, device)


def set_stream(stream: Stream) -> None:
    torch._C._accelerator_setStream(_plain(stream))


@contextlib.contextmanager
def _on_stream(stream: Optional[Stream]) -> Iterator[None]:
    earlier = [current_stream(stream.device), current_stream()] if stream else []
    if stream:
        set_stream(stream)
    try:
        yield
    finally:
        for one in earlier:
            set_stream(one)


def _memory(device: Any = None) -> tuple[int, int]:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    with torch.cuda.device(_index(device)):
        _call("cudaMemGetInfo", ctypes.byref(free), ctypes.byref(total))
    return free.value, total.value


def _properties(device: Any = None) -> SimpleNamespace:
    values = {
        name: _ask("cudaDeviceGetAttribute", number, _index(device))
        for name, number in _ATTRIBUTES.items()
    }
    return SimpleNamespace(name="kjudge's emulator", total_memory=_memory(device)[1], **values)


def _new_storage(kind: Any, *size: Any, **options: Any) -> Any:
    if torch.device(options.get("device") or "cpu").type != "cuda":
        return torch._C.StorageBase.__new__(kind, *size, **options)
    return torch.empty(size or 0, dtype=torch.uint8, device=options["device"]).untyped_storage()


def _ignore(*_arguments: object, **_keywords: object) -> None:
    pass


def patch(_torch: object) -> None:
    vars(torch._C).update(
        _cuda_getDevice=lambda: _ask("cudaGetDevice"),
        _cuda_setDevice=_exchange_device,
        _cuda_synchronize=lambda: _call("cudaDeviceSynchronize"),
        _cuda_getCurrentRawStream=lambda index: current_stream(index).cuda_stream,
    )
    seed = torch.default_generator.manual_seed  # The CPU's operators draw the numbers.
    vars(torch.cuda).update(
        _initialized=True,
        _exchange_device=_exchange_device,
        _maybe_exchange_device=_exchange_device,
        is_available=lambda: True,
        is_bf16_supported=lambda including_emulation=True: True,
        is_current_stream_capturing=lambda: False,
        device_count=lambda: _ask("cudaGetDeviceCount"),
        get_device_properties=_properties,
        mem_get_info=_memory,
        empty_cache=_ignore,
        manual_seed=seed,
        manual_seed_all=seed,
        default_generators=(torch.default_generator,) * _ask("cudaGetDeviceCount"),
        Event=Event,
        Stream=Stream,
        ExternalStream=external_stream,
        current_stream=current_stream,
        default_stream=lambda device=None: external_stream(0, device),
        set_stream=set_stream,
        stream=_on_stream,
        CUDAGraph=refusing("a CUDA graph"),
        make_graphed_callables=refusing("a CUDA graph"),
    )
    vars(torch.cuda.nvtx).update(range_push=_ignore, range_pop=_ignore, mark=_ignore)
    torch.backends.cudnn.is_acceptable = lambda _tensor: False
    torch.UntypedStorage.__new__ = _new_storage
    torch.compile = refusing("torch.compile for CUDA")
    # The engine's own threads would make the order of emulated work differ from run to run.
    torch.autograd.set_multithreading_enabled(False)
