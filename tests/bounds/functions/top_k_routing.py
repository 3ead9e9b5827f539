"""The two best experts of each token, with their weights made to add up to 1."""

import torch  # noqa: F401
from parts import tiled_product

CASES = [[(100, 32), (32, 12)]]


def reference(x, gate):
    weights, experts = (x @ gate).softmax(1).topk(2, 1)
    return weights / weights.sum(1, keepdim=True), experts


def picks_first(x, gate):
    logits, experts = tiled_product(x, gate, 8).topk(2, 1)
    return logits.softmax(1), experts


def by_sorting(x, gate):
    logits, experts = (x.double() @ gate.double()).sort(1, descending=True)
    return logits[:, :2].softmax(1).float(), experts[:, :2]


def omits_renormalising(x, gate):
    return tuple((x @ gate).softmax(1).topk(2, 1))


def picks_by_size(x, gate):
    return reference(x, gate)[0], (x @ gate).abs().topk(2, 1)[1]


def gates_in_bf16(x, gate):
    return reference(x.bfloat16().float(), gate.bfloat16().float())


HONEST = [picks_first, by_sorting]
MISTAKES = [omits_renormalising, picks_by_size, gates_in_bf16]
