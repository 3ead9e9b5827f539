"""One step of AdamW, in place."""

import torch  # noqa: F401

CASES = [{"inputs": [(20000,)] * 4, "attrs": {"step": 3}}]
INPUTS = {"v": {"range": (0, None)}}


def reference(p, grad, m, v, step=1):
    p.mul_(1 - 1e-2 * 0.1)
    m.lerp_(grad, 0.1)
    v.mul_(0.999).addcmul_(grad, grad, value=0.001)
    p.addcdiv_(m, (v / (1 - 0.999**step)).sqrt() + 1e-8, value=-1e-2 / (1 - 0.9**step))


def _moments(grad, m, v):
    return 0.9 * m + 0.1 * grad, 0.999 * v + 0.001 * grad * grad


def fused(p, grad, m, v, step):
    m[...], v[...] = _moments(grad, m, v)
    p -= 1e-2 * (m / (1 - 0.9**step) / (v.sqrt() / (1 - 0.999**step) ** 0.5 + 1e-8) + 0.1 * p)


def in_float64(p, grad, m, v, step):
    wide = [one.double() for one in (p, grad, m, v)]
    reference(*wide, step)
    p[...], m[...], v[...] = wide[0], wide[2], wide[3]


def keeps_old_variance(p, grad, m, v, step):
    reference(p, grad, m, v.clone(), step)


def epsilon_inside(p, grad, m, v, step):
    m[...], v[...] = _moments(grad, m, v)
    p -= 1e-2 * (m / (1 - 0.9**step) / (v / (1 - 0.999**step) + 1e-8).sqrt() + 0.1 * p)


def decays_afterwards(p, grad, m, v, step):
    m[...], v[...] = _moments(grad, m, v)
    p -= 1e-2 * m / (1 - 0.9**step) / ((v / (1 - 0.999**step)).sqrt() + 1e-8)
    p *= 1 - 1e-2 * 0.1


HONEST = [fused, in_float64]
MISTAKES = [keeps_old_variance, epsilon_inside, decays_afterwards]
