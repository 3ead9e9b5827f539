"""argmin of a whole float32 vector, returned in device memory. RETURNS can make that go wrong."""

import ctypes
import os
from math import isnan
from typing import Any

import torch

DEVICE = "cuda"
BY_ADDRESS = 4  # cudaMemcpyDefault
runtime = ctypes.CDLL("libkjudge_cudart.so")


def solution(x: Any) -> Any:
    assert torch.streams[-1]
    values = (ctypes.c_float * x.shape[0])()
    assert runtime.cudaMemcpy(values, ctypes.c_void_p(x.address), 4 * len(values), BY_ADDRESS) == 0
    least = min(range(len(values)), key=lambda i: (0, 0) if isnan(values[i]) else (1, values[i]))
    answer, memory = ctypes.c_int64(least), ctypes.c_void_p()
    assert runtime.cudaMalloc(ctypes.byref(memory), 8) == 0
    assert runtime.cudaMemcpy(memory, ctypes.byref(answer), 8, BY_ADDRESS) == 0
    how = os.environ["RETURNS"]
    address = x.address if how == "input" else memory.value
    return torch.Tensor(address, how if how.startswith("c") else x.device, torch.int64)
