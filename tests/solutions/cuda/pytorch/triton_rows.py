"""argmin of rows in Triton. $FAULT plants a bug; the tests look for its comment."""

import os

import torch
import triton
import triton.language as tl

FAULT = os.environ.get("FAULT", "")


@triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 16})], key=["length"])
@triton.jit
def rows(x, out, length, limit, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * length + columns, columns < limit, float("inf"))  # reads
    if FAULT == "bfloat16":
        values = values.to(tl.bfloat16) + values.to(tl.bfloat16)  # adds
    best = tl.argmax(values, 0) if FAULT == "greatest" else tl.argmin(values, 0)
    is_nan = (values != values).to(tl.int32)
    tl.store(out + row, tl.where(tl.max(is_nan, 0) > 0, tl.argmax(is_nan, 0), best))


def solution(x):
    count, length = x.shape
    out = torch.empty(count, dtype=torch.int64, device=x.device)
    rows[(count,)](x, out, length, length + (FAULT == "mask"), FAULT=FAULT)
    return out
