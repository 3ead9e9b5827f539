"""Adds to one PyTorch operator, on float64 tensors, the noise that its kind has."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from kjudge_dispatch import (
    Keywords,
    OperatorMode,
    functional_twin,
    is_inexact_leaf,
    is_number,
    leaves_of,
    map_leaves,
    on_numbers,
)
from kjudge_noise import Noise
from kjudge_operators import (
    AVERAGES,
    NEAR_ONE,
    PRODUCTS,
    Kind,
    decomposition_of,
    interpolates,
    kind_of,
    name_of,
)
from kjudge_shadows import wide_dtype


class Arithmetic:
    """One operator of the reference on float64 tensors, with those that it decomposes into."""

    def __init__(self, noise: Noise, dtype: str, number: int, exact: Sequence[Any]) -> None:
        self._noise, self._dtype, self._exact = noise, dtype, exact
        self._number, self._steps = number, 0
        self._open: list[Any] = []

    def _key(self, operator: Any, result: Any) -> Any:
        self._steps += 1
        return self._number, self._steps, operator, result.shape

    def __call__(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        kind, name, noise = kind_of(operator, arguments, keywords), name_of(operator), self._noise
        if self._open:
            # A decomposition makes its constants, and its casts, in dtypes of its own.
            arguments, keywords = map_leaves(self._in_float64, (arguments, keywords))
            if name in ("log", "sqrt", "rsqrt"):  # Noise must not take it out of the domain.
                arguments = (arguments[0].abs(),)
            elif name == "log1p":
                arguments = (arguments[0].where(arguments[0] >= -1, -2 - arguments[0]),)
        numbers = [leaf for leaf in leaves_of((arguments, keywords)) if is_number(leaf)]
        is_plain = kind in (Kind.NATIVE, Kind.MOVE, Kind.RANK, Kind.THRESHOLD)
        if is_plain or name == "copy_" or (self._open and not numbers):
            return operator(*arguments, **keywords)
        if twin := self._open and functional_twin(operator, keywords):
            return (twin[2] or arguments)[0].copy_(self(twin[0], arguments, twin[1]))
        if kind is Kind.COMPOSITE and operator not in self._open:
            return self._decomposed(operator, arguments, keywords)

        # What a softmax subtracts is its maximum, the same for all.
        is_centring = name == "sub" and not any("softmax" in name_of(one) for one in self._open)
        if is_centring and len(numbers) == 2 and not any(arguments[1] is x for x in self._exact):
            whole, mean = torch.broadcast_tensors(*arguments[:2])
            if (count := whole.numel() // max(arguments[1].numel(), 1)) > 1:
                arguments = (arguments[0], noise.running(mean, count, self._dtype), *arguments[2:])

        def perturbed(value: Any) -> Any:
            is_input = any(value is one for one in self._exact)
            may_be_shortened = is_input or name in PRODUCTS or bool(self._open and self._exact)
            return noise.operand(value, self._dtype, may_be_shortened)

        result = operator(*on_numbers(perturbed, arguments), **on_numbers(perturbed, keywords))
        if kind is Kind.ARITHMETIC or not noise.is_on:
            return on_numbers(lambda one: noise.result(one, self._dtype, name in NEAR_ONE), result)
        if kind is Kind.SUM:
            return self._summed(operator, arguments, keywords, result)
        length = max((size for one in numbers for size in one.shape), default=1)
        return on_numbers(
            lambda one: noise.opaque(one, self._dtype, length, interpolates(name)), result
        )

    @staticmethod
    def _in_float64(leaf: Any) -> Any:
        if not is_inexact_leaf(leaf):
            return leaf
        is_dtype = isinstance(leaf, torch.dtype)
        return wide_dtype(leaf) if is_dtype else leaf.to(wide_dtype(leaf.dtype))

    def _decomposed(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        self._noise.was_used = True
        is_outermost, name = not self._open, name_of(operator)
        if name == "_scaled_mm":
            keywords = {}
        elif not self._noise.is_on:
            return operator(*arguments, **keywords)
        self._open.append(operator)
        try:
            with OperatorMode(self):
                result = decomposition_of(operator)(*arguments, **keywords)
        except Exception:
            if not is_outermost:
                raise
            result = NotImplemented
        finally:
            self._open.pop()
        if result is not NotImplemented:
            return result
        self._open.append(operator)  # So it counts as opaque.
        return self(operator, arguments, keywords)

    def _summed(self, operator: Any, arguments: Any, keywords: Keywords, result: Any) -> Any:
        name, noise = name_of(operator), self._noise
        totals = [one for one in leaves_of(result) if is_number(one)]
        if not totals:
            return result

        def on_each(function: Callable[[Any], Any]) -> list[Any]:
            unscaled = {k: v for k, v in keywords.items() if k not in ("alpha", "beta", "dtype")}
            found = operator(*on_numbers(function, arguments), **unscaled)
            return [one for one in leaves_of(found) if is_number(one)]

        def amplitudes() -> list[Any]:
            share = 1.0
            if name in AVERAGES:
                share = max(arguments[0].numel() / max(totals[0].numel(), 1), 1)
            if name.startswith("avg_pool") and name in AVERAGES:
                kernel = arguments[1]
                share = math.prod(kernel) if len(kernel) > 1 else kernel[0] ** int(name[8])
            scale = max(abs(keywords.get("alpha", 1)), abs(keywords.get("beta", 0)))
            squares = [one * (scale**2 / share) for one in on_each(lambda x: x.abs().square())]
            terms = [one * share for one in on_each(lambda x: (x != 0).to(torch.float64))]
            found = [noise.sum_amplitude(*one, self._dtype) for one in zip(totals, squares, terms)]
            if name.startswith("convolution"):  # Libraries also convolve by Winograd and by FFT.
                sizes = [one.sqrt() + total.abs() for one, total in zip(squares, totals)]
                if name == "convolution" and totals[0].numel():
                    sizes[0] += arguments[0].abs().max() * arguments[1].abs().max()
                spreads = (noise.normwise_amplitude(size, self._dtype) for size in sizes)
                found = [one + spread for one, spread in zip(found, spreads)]
            return found

        each = iter(noise.remember(self._key(operator, totals[0]), amplitudes))
        is_product = name in PRODUCTS
        return on_numbers(lambda x: noise.summed(x, next(each), self._dtype, is_product), result)
