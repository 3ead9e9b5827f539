"""The mean cross-entropy of rows of logits."""

import torch.nn.functional as F
from parts import online_softmax_terms, sequential_sum

CASES = [[(48, 1000), {"shape": (48,), "dtype": "int64"}]]


def reference(logits, target):
    return F.cross_entropy(logits, target)


def _picked(logits, target):
    return logits.gather(1, target[:, None])


def online(logits, target):
    peak, total = online_softmax_terms(logits, 64)
    return sequential_sum((peak + total.log() - _picked(logits, target))[:, 0]) / len(target)


def by_logsumexp(logits, target):
    return (logits.logsumexp(1, True) - _picked(logits, target)).mean()


def no_maximum(logits, target):
    return (logits.exp().sum(1, True).log() - _picked(logits, target)).mean()


def guards_the_logarithm(logits, target):
    return -(_picked(logits.softmax(1), target) + 1e-12).log().mean()


def target_in_a_byte(logits, target):
    return reference(logits, target % 256)


HONEST = [online, by_logsumexp]
MISTAKES = [no_maximum, guards_the_logarithm, target_in_a_byte]
