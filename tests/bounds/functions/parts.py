"""Pieces that the honest and the mistaken kernels are built from."""

import numpy as np
import torch


def sequential_cumsum(x, dim=-1):
    """One float32 accumulator. PyTorch's own cumsum has a float64 one."""
    return torch.from_numpy(np.add.accumulate(x.float().numpy(), dim, dtype=np.float32))


def sequential_sum(x, dim=-1, keepdim=False):
    last = sequential_cumsum(x, dim).narrow(dim, x.shape[dim] - 1, 1)
    return last if keepdim else last.squeeze(dim)


def lane_sum(x, lanes=8, keepdim=False):
    """An accumulator for each lane of a vector, along the last dimension."""
    padded = torch.nn.functional.pad(x.float(), (0, -x.shape[-1] % lanes))
    return sequential_sum(padded.unflatten(-1, (-1, lanes)), -2).sum(-1, keepdim=keepdim)


def narrow_sum(x, dtype, step=4):
    """An accumulator of a short dtype, along the last dimension."""
    total = torch.zeros(x.shape[:-1], dtype=dtype)
    for part in x.split(step, -1):
        total = total + part.float().sum(-1).to(dtype)
    return total


def whole_tiles(x, tile, dim=-1):
    """Without the remainder, as a loop over tiles leaves it."""
    size = x.shape[dim]
    return x.narrow(dim, 0, size // tile * tile) if size > tile else x


def tf32(x):
    return ((x.contiguous().view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


def tiled_product(a, b, tile=16):
    total = 0
    for left, right in zip(a.split(tile, -1), b.split(tile, -2)):
        total = total + left.float() @ right.float()
    return total


def welford(x, lanes=4):
    """The mean and the sum of squared deviations along the last dimension, lane by lane."""
    x = x.float().numpy()
    shape = (*x.shape[:-1], lanes)
    count, mean, squares = (np.zeros(shape, np.float32) for _ in range(3))
    for start in range(0, x.shape[-1], lanes):
        part = x[..., start : start + lanes]
        used = np.s_[..., : part.shape[-1]]
        count[used] += 1
        step = part - mean[used]
        mean[used] += step / count[used]
        squares[used] += step * (part - mean[used])
    n, m, s = count[..., :1], mean[..., :1], squares[..., :1]
    for lane in range(1, lanes):
        other = np.s_[..., lane : lane + 1]
        step, both = mean[other] - m, n + count[other]
        m, s = (
            m + step * (count[other] / both),
            s + squares[other] + step**2 * (n * count[other] / both),
        )
        n = both
    return torch.from_numpy(m), torch.from_numpy(s)


def online_softmax_terms(x, tile=32, rescales=True):
    """The running maximum, and the sum of exponentials under it."""
    peak = torch.full((*x.shape[:-1], 1), -torch.inf)
    total = torch.zeros_like(peak)
    for part in x.float().split(tile, -1):
        higher = torch.maximum(peak, part.amax(-1, keepdim=True))
        kept = total * (peak - higher).exp() if rescales else total
        peak, total = higher, kept + (part - higher).exp().sum(-1, keepdim=True)
    return peak, total


def flash_attention(q, k, v, is_causal, tile=16, rescales=True, probabilities=torch.float32):
    scale = q.shape[-1] ** -0.5 * 1.4426950408889634
    peak = torch.full((*q.shape[:-1], 1), -torch.inf)
    total, out = torch.zeros_like(peak), torch.zeros((*q.shape[:-1], v.shape[-1]))
    rows = torch.arange(q.shape[-2])[:, None]
    for start in range(0, k.shape[-2], tile):
        keys, values = (one[..., start : start + tile, :].float() for one in (k, v))
        scores = q.float() @ keys.mT * scale
        if is_causal:
            scores = scores.masked_fill(start + torch.arange(keys.shape[-2]) > rows, -torch.inf)
        higher = torch.maximum(peak, scores.amax(-1, keepdim=True))
        weights, shrink = (scores - higher).exp2(), (peak - higher).exp2()
        total = total * shrink + weights.sum(-1, keepdim=True)
        out = out * (shrink if rescales else 1) + weights.to(probabilities).float() @ values
        peak = higher
    return (out / total).to(q.dtype)
