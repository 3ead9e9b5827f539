"""What SOL-ExecBench means by a `random` input, which depends on the input's name."""

import math
import re
from typing import Any

import torch
from kjudge_draws import Draw, drawn_as

_DECAYS = {"A": (-1, -0.001), "A_log": (-5, -1), "A_cumsum": (-0.1, 0), "g": (-5, 0)}


def _real(name: str, shape: list[int], about: str) -> Any:
    if norm := re.fullmatch(r"(?:.*norm\d*)_(weight|bias)", name):
        value = float(norm[1] == "weight")
        # The hard fills still vary it, or a kernel could leave it out.
        return drawn_as(torch.full(shape, value), Draw("normal", value, 0.25))
    is_square = len(shape) > 1 and shape[-1] == shape[-2]
    is_causal = "causal" in about and "attention mask" in about
    if is_square and (name in ("attention_mask", "causal_mask") or is_causal):
        return torch.full(shape, -math.inf).triu(1)
    is_binary = name.endswith("_mask") and re.search(
        r"binary|\{0, 1\}|0 or 1|\.0 for (valid|masked)", about
    )
    if is_binary or re.fullmatch("(x|text|aspect_ratio|drop|attention)_mask", name):
        return torch.randint(2, shape)
    if wave := re.fullmatch("(cos|sin)(?:_cached)?|rope_(cos|sin)", name):
        return getattr(torch.randn(shape).clamp(-math.pi, math.pi), wave[1] or wave[2])()
    if re.fullmatch(r"(.*_)?(rstd|std|var|variance)\d*", name):
        return torch.randn(shape).abs() + 0.1
    if name in _DECAYS:
        decays = torch.empty(shape).uniform_(*_DECAYS[name])
        return decays.cumsum(-1) if name == "A_cumsum" else decays
    if re.fullmatch("(attn|attention|routing)_weights", name) or (
        "softmax" in about and "output" in about
    ):
        return torch.randn(shape).softmax(-1)
    is_weight = re.fullmatch(r"(weight|.*_(weights?|projs?|weight_matrix))\d*", name)
    return torch.randn(shape) / (math.sqrt(shape[-1]) if is_weight and len(shape) > 1 else 1)


def random_input(name: str, shape: list[int], dtype: Any, description: str) -> Any:
    if dtype is torch.bool:
        return torch.randint(2, shape).bool()
    if not dtype.is_floating_point:
        limit = 128 if dtype is torch.int8 else 1024
        return torch.randint(-limit, limit, shape, dtype=dtype)
    if dtype.itemsize == 1:
        return torch.randn(shape).clamp(-2, 2).to(dtype)
    values = _real(name, shape, description.lower()).to(dtype)
    return values.clamp(min=torch.finfo(dtype).min) if "mask" in name else values
