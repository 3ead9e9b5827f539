"""The sum of the squares along one dimension.

Input: a float32 matrix, with any strides. The attr `dim` says which dimension is summed.
"""

import torch

# The timed cases. kjudge derives edge cases, random cases and each element's bound.
CASES = [
    {"inputs": [(512, 1024)]},
    {"inputs": [(512, 1024)], "attrs": {"dim": 0}},
]


def reference(x: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """Gives the right answer, and is timed as the baseline."""
    return (x * x).sum(dim)
