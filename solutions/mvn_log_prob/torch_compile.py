"""Peer: torch_eager's calls under torch.compile, which fuses what lies round the solve."""

import torch_eager
from kjudge_compile import compiled

COMPILES = True

solution = compiled(torch_eager.solution)
