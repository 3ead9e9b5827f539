"""Triton's own interpreter, with the checks that it lacks: of bounds, and of what it gets wrong."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from kjudge_abi import RefusalError, Status
from kjudge_emulation import not_emulated, refusing, solution_line

numpy: Any = importlib.import_module("numpy")
torch: Any = importlib.import_module("torch")


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (tuple, list)):
        for item in value:
            yield from _tensors(item)
    elif hasattr(value, "base"):  # A descriptor, or a reinterpreted tensor.
        yield from _tensors(value.base)


class _Launch:
    """The interpreter works on host copies of the storages, through raw addresses."""

    def __init__(self, on_device: list[Any], on_host: list[Any]) -> None:
        pairs = zip(_tensors(on_device), _tensors(on_host))
        storages = [(one.untyped_storage(), copy.untyped_storage()) for one, copy in pairs]
        self._storages = {host.data_ptr(): (device, host) for device, host in storages}
        self._written: set[int] = set()

    def check(self, pointers: Any, mask: Any, is_write: bool, program: Any) -> None:
        size = max(pointers.get_element_ty().primitive_bitwidth // 8, 1)
        left = pointers.data[numpy.broadcast_to(mask, pointers.data.shape).astype(bool)]
        left = left.astype(numpy.int64)
        for begin, (_, host) in self._storages.items():
            is_inside = (left >= begin) & (left + size <= begin + host.nbytes())
            if is_write and is_inside.any():
                self._written.add(begin)
            left = left[~is_inside]
        if left.size == 0:
            return
        address = int(left[0])
        sizes = {begin: host.nbytes() for begin, (_, host) in self._storages.items()}
        begin = min(sizes, key=lambda at: max(at - address, address - at - sizes[at]), default=0)
        kind = "write" if is_write else "read"
        raise _Fault(
            f"{solution_line()}: out of bounds in global memory: a {kind} at byte"
            f" {address - begin} of a buffer of {sizes.get(begin, 0)}, in program {program}"
        )

    def copy_back(self) -> None:
        for begin in self._written:
            device, host = self._storages[begin]
            device.copy_(host)


class _Fault(BaseException):
    """Not an Exception, which the interpreter would wrap at each level of calls."""


def _check_memory(interpreter: Any) -> None:
    executor, builder = interpreter.GridExecutor, interpreter.InterpreterBuilder
    copy_in, run = executor._init_args_hst, executor.__call__
    launch = _Launch([], [])

    def start(self: Any, arguments: Any, keywords: Any) -> Any:
        nonlocal launch
        given = [*arguments, *keywords.values()]
        if any(tensor.is_cpu and not tensor.is_pinned() for tensor in _tensors(given)):
            raise _Fault(f"{solution_line()}: a Triton kernel was given a CPU tensor")
        copies, keyword_copies = copy_in(self, arguments, keywords)
        launch = _Launch(given, [*copies, *keyword_copies.values()])
        return copies, keyword_copies

    def call(self: Any, *arguments: Any, **keywords: Any) -> None:
        try:
            with numpy.errstate(all="ignore"):
                run(self, *arguments, **keywords)
        except _Fault as fault:
            raise RefusalError(Status.ERROR, str(fault)) from None

    def checked(access: Callable[..., Any], is_write: bool) -> Callable[..., Any]:
        signature = inspect.signature(access)

        def check_first(self: Any, *arguments: Any, **keywords: Any) -> Any:
            given = signature.bind(self, *arguments, **keywords).arguments
            mask = given["mask"].data if "mask" in given else True
            launch.check(given.get("ptrs", given.get("ptr")), mask, is_write, self.grid_idx)
            return access(self, *arguments, **keywords)

        return check_first

    executor._init_args_hst, executor.__call__ = start, call
    # Its own would write to the inputs too.
    executor._restore_args_dev = lambda *_arguments: launch.copy_back()
    for name in ("masked_load", "masked_store", "atomic_cas", "atomic_rmw"):
        access = getattr(builder, f"create_{name}")
        setattr(builder, f"create_{name}", checked(access, name != "masked_load"))


def _refuse_what_it_gets_wrong(interpreter: Any) -> None:
    builder = interpreter.InterpreterBuilder

    # It holds bfloat16 as integers, and would compute on those.
    def guarded(operation: Callable[..., Any]) -> Callable[..., Any]:
        def guard(self: Any, *operands: Any) -> Any:
            handles = [one for one in operands if isinstance(one, interpreter.TensorHandle)]
            if any(handle.dtype.scalar.is_bf16() for handle in handles):
                not_emulated(f"{solution_line()}: Triton's arithmetic on bfloat16")
            return operation(self, *operands)

        return guard

    for name in ("binary_op", "unary_op", "create_dot", "create_fma"):
        setattr(builder, name, guarded(getattr(builder, name)))

    cast = builder.cast_impl

    def cast_by_way_of_float32(self: Any, value: Any, to: Any) -> Any:
        if value.dtype.scalar.is_bf16() or to.scalar.is_bf16():
            value = cast(self, value, interpreter.tl.float32)
        if not to.scalar.is_bf16():
            return cast(self, value, to)
        # Its own conversion truncates, where a GPU rounds to the nearest.
        rounded = torch.from_numpy(value.data.copy()).bfloat16().view(torch.uint16)
        return interpreter.TensorHandle(rounded.numpy(), to.scalar)

    builder.cast_impl = cast_by_way_of_float32
    builder.create_inline_asm = refusing("inline assembly in Triton")
    builder.create_extern_elementwise = refusing("an external function in Triton")
    # These are empty but for a GPU's compiler.
    libdevice = importlib.import_module("triton.language.extra.libdevice")
    for name, _ in inspect.getmembers(libdevice, inspect.isfunction):
        setattr(libdevice, name, refusing(f"Triton's libdevice.{name}"))


def patch(triton: Any) -> None:
    interpreter = importlib.import_module("triton.runtime.interpreter")
    _check_memory(interpreter)
    _refuse_what_it_gets_wrong(interpreter)
    # With nothing to time them on, the first configuration is taken.
    triton.runtime.Autotuner._bench = lambda *_arguments, **_keywords: [0.0] * 3
