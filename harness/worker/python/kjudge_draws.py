"""Sees how a generator of inputs draws each tensor, and runs one without making its data."""

from typing import Any, NamedTuple, Optional

import torch
from kjudge_dispatch import Keywords, OperatorMode, leaves_of
from kjudge_operators import name_of
from torch.overrides import TorchFunctionMode


class Draw(NamedTuple):
    """Independent values, `shift` + `scale` * z. "empty" is memory that was never written."""

    kind: str  # "uniform" for z in [0, 1), "normal" or "empty".
    shift: float = 0
    scale: float = 1


def draw_of(tensor: Any) -> Optional[Draw]:
    """None if its values have a structure, such as indices or rows that sum to 1."""
    return getattr(tensor.untyped_storage(), "kjudge_draw", None)


def drawn_as(tensor: Any, draw: Optional[Draw]) -> Any:
    tensor.untyped_storage().kjudge_draw = draw
    return tensor


def _sampled(name: str, arguments: Any) -> Optional[Draw]:
    if name.startswith(("empty", "new_empty")):
        return Draw("empty")
    if name in ("rand", "rand_like", "randn", "randn_like"):
        return Draw("normal" if "randn" in name else "uniform")
    if name not in ("uniform_", "normal_"):
        return None
    if arguments[0].numel() * arguments[0].itemsize != arguments[0].untyped_storage().nbytes():
        return None
    first = arguments[1] if len(arguments) > 1 else 0
    second = arguments[2] if len(arguments) > 2 else 1
    return Draw(name[:-1], first, second - first if name == "uniform_" else second)


def _derived(name: str, arguments: Any, keywords: Keywords) -> Optional[Draw]:
    draw = draw_of(arguments[0]) if arguments and isinstance(arguments[0], torch.Tensor) else None
    if draw is None or name in ("clone", "_to_copy"):
        return draw
    is_by_number = len(arguments) == 2 and isinstance(arguments[1], (int, float)) and not keywords
    if draw.kind == "empty" or not is_by_number or arguments[1] == 0:
        return None
    name, by = name.rstrip("_"), arguments[1]
    if name in ("add", "sub"):
        return draw._replace(shift=draw.shift + (by if name == "add" else -by))
    by = {"mul": by, "div": 1 / by}.get(name)
    return by and draw._replace(shift=draw.shift * by, scale=draw.scale * by)


def _follow(operator: Any, arguments: Any, keywords: Keywords) -> Any:
    result = operator(*arguments, **keywords)
    if operator.is_view or torch.Tag.inplace_view in operator.tags:
        return result
    name = name_of(operator)
    draw = _sampled(name, arguments) or _derived(name, arguments, keywords)
    for tensor in leaves_of(result):
        if isinstance(tensor, torch.Tensor):
            is_real = tensor.is_floating_point() and tensor.itemsize > 1
            drawn_as(tensor, draw if draw and (is_real or draw.kind == "empty") else None)
    return result


def following_draws() -> Any:
    """Within it, new tensors get their `draw_of`."""
    return OperatorMode(_follow)


class WithoutData(TorchFunctionMode):  # type: ignore[misc]
    """Within it and `torch.device("meta")`, all tensors are on that device."""

    has_guessed = False  # A random number, such as a scale for the inputs.

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        keywords = {key: value for key, value in (kwargs or {}).items() if key != "generator"}
        if func is torch.Tensor.item and args[0].is_meta and args[0].is_floating_point():
            self.has_guessed = True
            return 0.75
        if func in (torch.Tensor.cpu, torch.Tensor.cuda):
            return args[0]
        if "device" in keywords:
            keywords["device"] = "meta"
        if func is torch.Tensor.to:
            args = ["meta" if isinstance(one, (str, torch.device)) else one for one in args]
        return func(*args, **keywords)
