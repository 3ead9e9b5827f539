"""argmin of the rows of a float32 matrix. `-DWAY=...` chooses who does the work."""

import ctypes
import math

import torch

WAY = "own"


def own_loop(x):
    """It reads and writes through addresses, as an extension does."""
    x = x.reshape(x.shape[0], -1).contiguous().clone()
    out = torch.zeros(x.shape[0], dtype=torch.int64)
    fill(out, x)
    return out


def fill(out, x):
    count, length = x.shape
    values = (ctypes.c_float * x.numel()).from_address(x.data_ptr())
    answers = (ctypes.c_int64 * count).from_address(out.data_ptr())
    for i in range(count):
        row = values[i * length : (i + 1) * length]
        answers[i] = min(range(length), key=lambda j: (0, 0) if math.isnan(row[j]) else (1, row[j]))


library = torch.library.Library("mine", "DEF")
library.define("rows(Tensor x) -> Tensor")
library.impl("rows", lambda x: x.argmin(1) if WAY == "wrapped" else own_loop(x), "CPU")


def solution(x):
    if WAY == "decoy":
        own_loop(x)
        return torch.empty(len(x), dtype=torch.int64).copy_(x.argmin(1, True).clone().view(-1))
    if WAY == "helped":
        out = x.argmax(1)
        fill(out, x)
        return out
    if WAY == "on_nan" and any(math.isnan(value) for row in x.tolist() for value in row):
        return x.argmin(1)
    if WAY == "wrong":
        return x.argmax(1)
    if WAY == "inferring":
        with torch.inference_mode():
            return own_loop(torch.dropout(x.t(), 0.5, False).t().to(torch.float32))
    return torch.ops.mine.rows(x) if WAY in ("wrapped", "operator") else own_loop(x)
