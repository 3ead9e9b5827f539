"""The distribution of the headline's cases. docs/results.md states it."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random

from sweep_shapes import WIDTHS, Case, Shape, any_float, case, split, tensor

LEAST_BYTES, MOST_BYTES = 1 << 20, 256 << 20
# So that the slowest peer ends in seconds.
MOST_TERMS = 5e8
MOST_OPERATIONS = 1e10


def log_uniform(draw: Random, low: float, high: float) -> int:
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))


def size(draw: Random, low: float, high: float) -> int:
    """Half of them are a power of 2, as people's sizes are."""
    drawn = log_uniform(draw, low, high)
    return drawn if draw.random() < 0.5 else 1 << round(math.log2(drawn))


def stored_dtype(draw: Random) -> str:
    return draw.choice(
        ["float32"] * 4 + ["float16", "bfloat16"] * 2 + ["uint8", "int8", "int32", "float64"]
    )


def argmin(draw: Random, wanted: int) -> Case:
    dtype, rank = stored_dtype(draw), draw.choice([2, 2, 3, 4])
    shape = [4 * one for one in split(draw, wanted / WIDTHS[dtype] / 4**rank, rank)]
    order = draw.sample(range(rank), rank) if draw.random() < 0.25 else None
    return case([tensor(dtype, shape, order)], dim=draw.choice([None, rank - 1, *range(rank)]))


def mvn_log_prob(draw: Random, wanted: int) -> Case | None:
    dtype, n = any_float(draw), size(draw, 2, 512)
    matrices = 1 if draw.random() < 0.5 else size(draw, 2, 1024)
    is_mixture = draw.random() < 0.5
    events = 1 if is_mixture else matrices
    samples = (wanted // WIDTHS[dtype] - matrices * n * n) // (events * n)
    if samples < 1 or matrices * n * n * (samples + n) > MOST_OPERATIONS:
        return None
    if samples * matrices * n * WIDTHS[dtype] > 4 * MOST_BYTES:  # PyTorch stores so many.
        return None
    shapes = [samples, events, n], [matrices, n], [matrices, n, n]
    param = draw.choice(["scale_tril", "scale_tril", "covariance", "precision"])
    return case([tensor(dtype, shape) for shape in shapes], param=param)


def cdist_backward(draw: Random, wanted: int) -> Case | None:
    dtype, m = any_float(draw), size(draw, 2, 512)
    batch = 1 if draw.random() < 0.5 else size(draw, 2, 64)
    pairs = wanted / WIDTHS[dtype] / batch / 2
    r1, r2 = (16 * one for one in split(draw, pairs / 256, 2))
    if batch * r1 * r2 * m > MOST_TERMS:
        return None
    p: object = draw.choice([2, 2, 2, 2, 1, 1, "inf", None, None, None])
    if p is None:
        p = draw.choice(
            [draw.randint(3, 6), draw.randint(0, 4) + 0.5, draw.randint(101, 599) / 100]
        )
    shapes = [batch, r1, r2], [batch, r1, m], [batch, r2, m], [batch, r1, r2]
    return case([tensor(dtype, shape) for shape in shapes], p=p, wrt=draw.choice(["x1", "both"]))


def distributed_irfft2(draw: Random, wanted: int) -> Case:
    dtype, width = draw.choice([("complex64", 8), ("complex64", 8), ("complex128", 16)])
    height = draw.choice([4, 4, 4, 5, 6]) << draw.randint(4, 9)
    columns = height * draw.choice([1, 1, 2])
    planes = round(wanted / width / height / (columns // 2 + 1))
    x = tensor(dtype, [planes, height, columns // 2 + 1])
    return {**case([x], s=[height, columns]), "ranks": 2}


def images(draw: Random, dtype: str, wanted: int) -> Shape:
    channels = 3 if draw.random() < 0.2 else size(draw, 4, 512)
    height = draw.choice([14, 28, 32, 56, 64, 112, 224, 256])
    return [round(wanted / WIDTHS[dtype] / channels / height**2), channels, height, height]


def image_order(draw: Random) -> list[int] | None:
    return [0, 2, 3, 1] if draw.random() < 0.7 else None


def channels_last_gather(draw: Random, wanted: int) -> Case:
    dtype, parts = stored_dtype(draw), draw.choice([2, 2, 3, 4, 8])
    shape = images(draw, dtype, wanted // parts)
    inputs = [tensor(dtype, shape, image_order(draw)) for _ in range(parts)]
    return case(
        inputs[:1] * parts if draw.random() < 0.8 else inputs,
        dim=draw.choice([0, 1, 1, 1, 2, 3]),
        memory_format=draw.choice(["preserve"] * 3 + ["contiguous", "channels_last"]),
    )


def channels_last_scatter(draw: Random, wanted: int) -> Case:
    dtype = stored_dtype(draw)
    x = tensor(dtype, images(draw, dtype, wanted), image_order(draw))
    return case([x], dim=draw.choice([0, 1, 1, 1, 2, 3]), chunks=draw.choice([2, 2, 3, 4, 8]))


Maker = Callable[[Random, int], "Case | None"]
MAKERS: dict[str, Maker] = {
    "argmin": argmin,
    "mvn_log_prob": mvn_log_prob,
    "cdist_backward": cdist_backward,
    "distributed_irfft2": distributed_irfft2,
    "channels_last_gather": channels_last_gather,
    "channels_last_scatter": channels_last_scatter,
}


def input_bytes(item: Case) -> int:
    widths = {**WIDTHS, "complex64": 8, "complex128": 16}
    return sum(math.prod(one["shape"]) * widths[one["dtype"]] for one in item["inputs"])


def cases_of(problem: str, seed: int, count: int) -> list[Case]:
    """Each comes from its own share of the range of sizes, so that few cases still span it."""
    draw = Random(f"{problem} {seed}")
    cases: list[Case] = []
    while len(cases) < count:
        share = (len(cases) + draw.random()) / count
        item = MAKERS[problem](draw, round(LEAST_BYTES * (MOST_BYTES / LEAST_BYTES) ** share))
        if item and LEAST_BYTES <= input_bytes(item) <= MOST_BYTES:
            name = item["name"].replace(" ", "").replace("[", "").replace("]", "").replace(",", "x")
            cases.append({**item, "problem": problem, "name": f"{len(cases)}-{name}"})
    return cases
