"""A product of complex matrices."""

import torch
from parts import tf32

CASES = [[{"shape": (20, 200), "dtype": "complex64"}, {"shape": (200, 30), "dtype": "complex64"}]]


def reference(a, b):
    return a @ b


def four_products(a, b):
    return torch.complex(a.real @ b.real - a.imag @ b.imag, a.real @ b.imag + a.imag @ b.real)


def three_products(a, b):
    real, imaginary = a.real @ b.real, a.imag @ b.imag
    return torch.complex(real - imaginary, (a.real + a.imag) @ (b.real + b.imag) - real - imaginary)


def conjugates(a, b):
    return a @ b.conj()


def rounds_to_tf32(a, b):
    return torch.complex(tf32(a.real), tf32(a.imag)) @ b


def drops_last(a, b):
    return a[:, :-1] @ b[:-1]


HONEST = [four_products, three_products]
MISTAKES = [conjugates, rounds_to_tf32, drops_last]
