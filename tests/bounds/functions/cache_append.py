"""Writes each sequence's new key to its place in a cache, in place."""

import torch

CASES = [[{"shape": (6, 90, 32), "dtype": "float16"}, (6, 32), {"shape": (6,), "dtype": "int64"}]]


def reference(cache, key, place):
    cache[torch.arange(len(cache)), place] = key.to(cache.dtype)


def by_scattering(cache, key, place):
    cache.scatter_(1, place[:, None, None].expand(-1, 1, key.shape[1]), key.half()[:, None])


def by_masking(cache, key, place):
    cache[...] = torch.where(
        (torch.arange(cache.shape[1]) == place[:, None])[..., None], key.half()[:, None], cache
    )


def one_place_for_all(cache, key, place):
    cache[:, place[0]] = key.half()


def adds(cache, key, place):
    cache[torch.arange(len(cache)), place] += key.half()


def writes_a_copy(cache, key, place):
    copy = cache.clone()
    reference(copy, key, place)
    return copy


HONEST = [by_scattering, by_masking]
MISTAKES = [one_place_for_all, adds, writes_a_copy]
