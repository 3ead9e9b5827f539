"""How each of PyTorch's operators rounds."""

import enum
import functools
from typing import Any

import torch
from kjudge_library import words
from torch._decomp import decomposition_table


class Kind(enum.Enum):
    NATIVE = enum.auto()  # It reads no value, makes a view, or draws random numbers.
    MOVE = enum.auto()  # It copies or picks values.
    RANK = enum.auto()  # It says where the largest or smallest lie.
    THRESHOLD = enum.auto()  # Its result jumps at some values.
    ARITHMETIC = enum.auto()
    SUM = enum.auto()  # It is linear in each operand, with no negative weights.
    COMPOSITE = enum.auto()  # It has a decomposition into the others.
    OPAQUE = enum.auto()


_NATIVE = words("""
    _assert_async _assert_tensor_metadata empty_like full_like is_same_size _linalg_check_errors
    new_empty new_empty_strided new_full new_ones new_zeros ones_like resize_ set_ unsafe_split
    unsafe_split_with_sizes _unsafe_view zeros_like
""")
_MOVE = words("""
    abs alias_copy amax amin aminmax as_strided_scatter block_diag cat channel_shuffle clamp
    clamp_max clamp_min clone complex conj_physical _conj_physical constant_pad_nd copy copysign
    diag_embed diagonal_backward diagonal_copy diagonal_scatter embedding equal fill flip fmax fmin
    gather hardtanh im2col index index_copy index_fill index_put _index_put_impl index_select
    isfinite isinf isnan isneginf isposinf _local_scalar_dense masked_fill masked_scatter
    masked_select max_unpool2d max_unpool3d maximum minimum nan_to_num narrow_copy neg permute_copy
    pixel_shuffle pixel_unshuffle put reflection_pad1d reflection_pad2d reflection_pad3d relu relu6
    repeat repeat_interleave replication_pad1d replication_pad2d replication_pad3d roll rot90
    scatter select_backward select_scatter slice_backward slice_scatter stack take _to_copy tril
    triu _unsafe_index _unsafe_masked_index upsample_nearest1d upsample_nearest2d upsample_nearest3d
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d where zero
""")
_RANK = words("""
    adaptive_max_pool2d adaptive_max_pool3d argmax argmin cummax cummin kthvalue max
    max_pool2d_with_indices max_pool3d_with_indices median min mode nanmedian sort topk
""")
ORDERS = words("argmax argmin kthvalue sort topk")
_THRESHOLD = words("""
    all any bucketize ceil count_nonzero eq floor frac frexp ge gt hardshrink hardtanh_backward
    heaviside histc isin le logical_and logical_not logical_or logical_xor lt ne nonzero round
    searchsorted sign signbit threshold threshold_backward trunc
""")
PRODUCTS = words("""
    addbmm addmm addmv baddbmm bmm convolution convolution_backward dot mm mv vdot
""")
AVERAGES = words("""
    _adaptive_avg_pool2d _adaptive_avg_pool3d avg_pool2d avg_pool3d mean
""")
_SUM = words("""
    _adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward adaptive_max_pool2d_backward
    avg_pool2d_backward avg_pool3d_backward col2im cumsum embedding_dense_backward index_add
    max_pool2d_with_indices_backward max_pool3d_with_indices_backward nansum scatter_add sum trace
    unfold_backward
""")
# Kernels compute these through 1 + f(x), or reduce the argument, so a small result has no small
# error.
NEAR_ONE = words("celu cos elu erf erfc log_sigmoid_forward selu sin softplus tanh")
# These cancel inside.
_POINTWISE_COMPOSITE = words("""
    elu_backward gelu gelu_backward hardsigmoid hardswish logit mish mish_backward sigmoid_backward
    silu_backward special_ndtr tanh_backward
""")
_ARITHMETIC = words("cumprod log_sigmoid_forward polar prod")


def _variance(x: Any, dim: Any = None, *, correction: Any = None, keepdim: bool = False) -> Any:
    mean = x.mean(dim or None, keepdim=True)
    centred = (x - mean).abs()
    count = x.numel() // max(mean.numel(), 1) - (1 if correction is None else correction)
    variance = (centred * centred).sum(dim or None, keepdim=keepdim) / max(count, 0)
    return variance, mean.reshape(variance.shape)


def _deviation(*arguments: Any, **keywords: Any) -> Any:
    variance, mean = _variance(*arguments, **keywords)
    return variance.sqrt(), mean


def _scaled_product(a: Any, b: Any, scale_a: Any, scale_b: Any, bias: Any = None, *_: Any) -> Any:
    product = a @ b * (scale_a * scale_b)
    return product if bias is None else product + bias


def _rounded_quotient(a: Any, b: Any, rounding_mode: str = "floor") -> Any:
    return getattr(torch, rounding_mode)(a / b)


_OWN_DECOMPOSITIONS = {
    "div": _rounded_quotient,
    "floor_divide": _rounded_quotient,
    "var_mean": _variance,
    "var": lambda *arguments, **keywords: _variance(*arguments, **keywords)[0],
    "std_mean": _deviation,
    "std": lambda *arguments, **keywords: _deviation(*arguments, **keywords)[0],
    "_scaled_mm": _scaled_product,
}


def name_of(operator: Any) -> str:
    return str(operator.overloadpacket.__name__)


def interpolates(name: str) -> bool:
    """Its coordinates are rounded too, by more the longer a dimension is."""
    return "upsample" in name or "grid_sampler" in name


def decomposition_of(operator: Any) -> Any:
    if operator.namespace == "prims":
        return getattr(operator, "prim_impl", None)
    if operator.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
        return operator.decompose
    return _OWN_DECOMPOSITIONS.get(name_of(operator)) or decomposition_table.get(operator)


@functools.cache
def _usual_kind(operator: Any) -> Kind:
    name, tags = name_of(operator), operator.tags
    if operator.namespace == "prims":
        return Kind.COMPOSITE
    if operator.is_view or name in _NATIVE:
        return Kind.NATIVE
    if torch.Tag.inplace_view in tags or torch.Tag.nondeterministic_seeded in tags:
        return Kind.NATIVE
    for names, kind in (
        (_MOVE, Kind.MOVE),
        (_RANK, Kind.RANK),
        (_THRESHOLD, Kind.THRESHOLD),
        (_SUM | PRODUCTS | AVERAGES, Kind.SUM),
        (_ARITHMETIC | NEAR_ONE, Kind.ARITHMETIC),
    ):
        if name in names:
            return kind
    if torch.Tag.pointwise in tags and name not in _POINTWISE_COMPOSITE:
        return Kind.ARITHMETIC
    if decomposition_of(operator) and "fft" not in name and not interpolates(name):
        return Kind.COMPOSITE
    return Kind.OPAQUE


def kind_of(operator: Any, arguments: Any, keywords: dict[str, Any]) -> Kind:
    name = name_of(operator)
    if name in ("index_put", "_index_put_impl", "put"):
        return Kind.SUM if arguments[3:] and arguments[3] else Kind.MOVE
    if name in ("scatter_reduce", "index_reduce") or (name == "scatter" and "reduce" in keywords):
        reduction = keywords.get("reduce") or arguments[4]
        if reduction in ("amax", "amin"):
            return Kind.MOVE
        return Kind.SUM if reduction in ("sum", "add") else Kind.OPAQUE
    if name == "div" and keywords.get("rounding_mode"):
        return Kind.COMPOSITE
    if name == "abs" and arguments[0].is_complex():
        return Kind.ARITHMETIC
    return _usual_kind(operator)
