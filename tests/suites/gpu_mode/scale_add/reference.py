import torch
from utils import make_match_reference


def generate_input(size, seed):
    source = torch.Generator(device="cuda").manual_seed(seed)
    x, y = (torch.randn(size, device="cuda", generator=source) for _ in range(2))
    return x, {"y": y, "factor": 3.0}, torch.empty(size, device="cuda")


def ref_kernel(data):
    x, more, output = data
    output[...] = more["factor"] * x + more["y"]
    return output


check_implementation = make_match_reference(ref_kernel, rtol=1e-2, atol=1e-2)
