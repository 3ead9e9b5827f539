"""The Fourier transform of each real row."""

import torch
import torch.nn.functional as F

CASES = [[(16, 512)]]


def reference(x):
    return torch.fft.rfft(x)


def _angles(x, dtype=torch.float64):
    steps = torch.outer(torch.arange(x.shape[1]), torch.arange(x.shape[1] // 2 + 1))
    return (steps % x.shape[1]).to(dtype) * (-2 * torch.pi / x.shape[1])


def by_definition(x):
    return torch.complex(x @ _angles(x).cos().float(), x @ _angles(x).sin().float())


def as_complex(x):
    return torch.fft.fft(x.cfloat())[:, : x.shape[1] // 2 + 1]


def inverse_sign(x):
    return reference(x).conj()


def twiddles_in_half(x):
    return torch.complex(x @ _angles(x).cos().half().float(), x @ _angles(x).sin().half().float())


def drops_last(x):
    return torch.fft.rfft(F.pad(x[:, :-1], (0, 1)))


HONEST = [by_definition, as_complex]
MISTAKES = [inverse_sign, twiddles_in_half, drops_last]
