"""Gives a Python solution that runs on ranks torch.distributed's default group."""

import ctypes
import functools
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

# Not isend and irecv, which torch.distributed.P2POp knows by their identity.
_BLOCKING_CALLS = (
    "all_gather",
    "all_gather_into_tensor",
    "all_reduce",
    "all_to_all",
    "all_to_all_single",
    "barrier",
    "broadcast",
    "gather",
    "recv",
    "reduce",
    "reduce_scatter",
    "reduce_scatter_tensor",
    "scatter",
    "send",
)


def _noted(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """The function, saying that the rank is in it, so that a hang there can be told."""
    note, text = ctypes.CDLL(None).kj_note_call, f"torch.distributed.{name}".encode()

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        note(text)
        try:
            return function(*arguments, **keywords)
        finally:
            note(b"")

    vars(call)["is_noted"] = True
    return call


def _all_to_all_by_messages(distributed: Any) -> Callable[..., Any]:
    """In older versions of PyTorch, Gloo lacks the all_to_all that takes lists."""
    own = distributed.all_to_all

    def all_to_all(
        output_tensor_list: Any, input_tensor_list: Any, group: Any = None, async_op: bool = False
    ) -> Any:
        try:
            return own(output_tensor_list, input_tensor_list, group, async_op)
        except RuntimeError as error:
            if async_op or "does not support alltoall" not in str(error):
                raise
        peers = distributed.get_process_group_ranks(group or distributed.group.WORLD)
        pending = []
        for peer, received, sent in zip(peers, output_tensor_list, input_tensor_list):
            if peer == distributed.get_rank():
                received.copy_(sent)
            else:
                pending += [
                    distributed.isend(sent, peer, group),
                    distributed.irecv(received, peer, group),
                ]
        for work in pending:
            work.wait()
        return None

    return all_to_all


def join_ranks(device: str) -> None:
    """Does nothing for a solution that has not imported PyTorch."""
    if "torch" not in sys.modules:
        return
    distributed: Any = importlib.import_module("torch.distributed")
    if not hasattr(distributed.barrier, "is_noted"):
        distributed.all_to_all = _all_to_all_by_messages(distributed)
        for name in _BLOCKING_CALLS:
            if hasattr(distributed, name):
                setattr(distributed, name, _noted(getattr(distributed, name), name))
    if distributed.is_initialized():
        return
    uses_nccl = device == "cuda" and distributed.is_nccl_available()
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if uses_nccl else "gloo",
        init_method=os.environ["KJUDGE_RENDEZVOUS"],
        rank=int(os.environ["RANK"]),
        world_size=int(os.environ["WORLD_SIZE"]),
    )
