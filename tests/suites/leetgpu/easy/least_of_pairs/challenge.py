import ctypes

import torch
from core.challenge_base import ChallengeBase


class Challenge(ChallengeBase):
    name = "The lesser of each pair of keys"
    atol = rtol = 0

    def reference_impl(self, pairs, least, count):
        assert pairs.shape == (2 * count,) and least.shape == (count,)
        first, second = pairs.long().view(count, 2).unbind(1)
        lesser = first.clone()
        lesser[second < first] = second[second < first]  # So it cannot run without data.
        least.copy_(lesser)

    def get_solve_signature(self):
        keys = ctypes.POINTER(ctypes.c_uint32)
        return {"pairs": (keys, "in"), "least": (keys, "out"), "count": (ctypes.c_int, "in")}

    def _test(self, pairs, count):
        least = torch.zeros(count, dtype=torch.uint32, device=self.device)
        return {"pairs": pairs.to(torch.uint32), "least": least, "count": count}

    def generate_example_test(self):
        return self._test(torch.tensor([4_000_000_000, 7], device=self.device), 1)

    def generate_functional_test(self):
        return []

    def generate_performance_test(self):
        return self._test(torch.randint(2**32, (2_000_000,), device=self.device), 1_000_000)
