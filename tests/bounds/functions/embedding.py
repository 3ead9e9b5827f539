"""Rows of a table, by index."""

import torch.nn.functional as F

CASES = [[(40000, 4), {"shape": (8, 128), "dtype": "int64"}]]


def reference(table, index):
    return F.embedding(index, table)


def by_indexing(table, index):
    return table[index]


def by_gathering(table, index):
    return table.gather(0, index.reshape(-1, 1).expand(-1, table.shape[1])).unflatten(
        0, index.shape
    )


def index_in_a_short(table, index):
    return table[index.short().long()]


def clamps_too_early(table, index):
    return table[index.clamp(max=max(len(table) - 2, 0))]


def zero_is_padding(table, index):
    return table[index] * (index != 0)[..., None]


HONEST = [by_indexing, by_gathering]
MISTAKES = [index_in_a_short, clamps_too_early, zero_is_padding]
