import ctypes

import torch
from core.challenge_base import ChallengeBase, RandTensor


class Challenge(ChallengeBase):
    name = "Row sums"
    atol = rtol = 1e-3

    def reference_impl(self, x, sums, rows, columns):
        assert x.shape == (rows, columns) and x.device.type == "cuda"
        torch.sum(x, 1, out=sums)

    def get_solve_signature(self):
        floats, size = ctypes.POINTER(ctypes.c_float), (ctypes.c_size_t, "in")
        return {"x": (floats, "in"), "sums": (floats, "out"), "rows": size, "columns": size}

    def _test(self, x, rows, columns):
        sums = torch.zeros(rows, device=self.device)
        return {"x": x, "sums": sums, "rows": rows, "columns": columns}

    def generate_example_test(self):
        return self._test(torch.tensor([[1.0, 2.0]], device=self.device), 1, 2)

    def generate_functional_test(self):
        return [self._test(torch.randn(3, n, device=self.device), 3, n) for n in (1, 33)]

    def generate_performance_test(self):
        rows, columns = 8192, 1000
        return self._test(RandTensor((rows, columns), -1.0, 1.0), rows, columns)
