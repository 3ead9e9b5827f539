"""Adds rows to the rows of a table that their indices name."""

import torch
import torch.nn.functional as F

CASES = [[(50, 16), {"shape": (900,), "dtype": "int64"}, (900, 16)]]


def reference(table, index, rows):
    return table.index_add(0, index, rows)


def backwards(table, index, rows):
    return table.index_add(0, index.flip(0), rows.flip(0))


def by_one_hot(table, index, rows):
    return table + F.one_hot(index, len(table)).float().T @ rows


def loses_collisions(table, index, rows):
    return table.index_put((index,), table[index] + rows)


def starts_from_zero(table, index, rows):
    return torch.zeros_like(table).index_add(0, index, rows)


def adds_in_half(table, index, rows):
    return table + table.new_zeros(table.shape).half().index_add(0, index, rows.half())


HONEST = [backwards, by_one_hot]
MISTAKES = [loses_collisions, starts_from_zero, adds_in_half]
