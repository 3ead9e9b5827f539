"""PyTorch's own operators must give on the emulator what they give on the CPU."""

import copy

import torch
from torch import nn

DEVICE = "cuda"


def gradient(x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(torch.cdist(x, x.flip(0) + 1).sum(), x)[0]


def grown(x):
    out = x.new_empty(0)
    torch.add(x, 1, out=out)
    return out.resize_(2, *x.shape)[0]


def through_a_view(x):
    x = x.clone()
    x.t()[1::2].add_(1)
    return x


def layer(kind, *sizes):
    def call(x):
        torch.manual_seed(0)
        result = copy.deepcopy(kind(*sizes).to(x.device))(x[None])
        return result[0] if isinstance(result, tuple) else result

    return call


CALLS = [
    gradient,
    grown,
    through_a_view,
    layer(nn.Conv1d, 40, 3, 2),
    layer(nn.BatchNorm1d, 40),
    layer(nn.LSTM, 7, 3),
    layer(nn.TransformerEncoderLayer, 7, 1, 8, 0.0),
    lambda x: x[x > 0],
    lambda x: x[torch.tensor([3, 1])] * torch.tensor(2.0),
    lambda x: torch.cat(x.split(3)[::-1]).half().float().sort().values,
    lambda x: torch.fft.rfft(x).conj() * x.sum().item(),
    lambda x: torch.arange(7, device=x.device) + torch.tensor([1] * 7, device=x.device),
    lambda x: x.cpu().pin_memory().to(x.device, non_blocking=True),
]


def solution(x, dim):
    tame = x.nan_to_num().clamp(-2, 2)
    for call in CALLS:
        got = call(tame)
        assert got.device == torch.device("cuda", 0)
        torch.testing.assert_close(got.cpu(), call(tame.cpu()), atol=1e-4, rtol=1e-4)
    with torch.autocast("cuda"):
        assert (x @ x.t()).dtype == torch.float16
    return x.argmin(dim)
