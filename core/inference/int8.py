"""Eight-bit matrix products on x86, about twice as fast as float32.

Torch's own dynamic quantisation has one scale a batch, which loses accuracy and makes a text's
score depend on its batch-mates. Here each token has its own scale, and the few huge channels of
a transformer are first moved into the weights (SmoothQuant, Xiao et al. 2023).
"""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor, nn

CALIBRATION_TEXT = (
    "Prime Minister's £4.5bn plan: why are U.S. banks, cats and 20 tiny robots not laughing? "
    '"Police Warn Of Storm" - it kneaded the dough, so we WENT home.'
)

_WEIGHT_RANGE = 63  # without VNNI, pairs of products are summed in 16 bits and 127 overflows
_OFFSET = 128  # the kernel takes unsigned inputs
_POINTWISE = [1, 1], [0, 0], [1, 1], 1  # stride, padding, dilation and groups


class Int8Matrix:
    """Multiplies rows by the transpose of `weight`, as a convolution one pixel wide.

    Without VNNI, oneDNN's matrix product repacks the weights at every call, and so does its
    convolution if told of a zero point. So the inputs' offset is taken off as a bias.
    """

    def __init__(self, weight: Tensor) -> None:
        """`weight` is overwritten."""
        scales = _peaks(weight)[:, 0] / _WEIGHT_RANGE
        whole = weight.div_(scales[:, None]).round_()
        packed = torch.ops.onednn.qconv_prepack(
            whole.to(torch.int8)[:, :, None, None], scales, 1.0, 0, *_POINTWISE,
            [1, weight.shape[1], 1, 256],
        )  # fmt: skip
        zeros = torch.zeros(len(weight), dtype=torch.long)
        self._kernel = packed, scales, zeros, -_OFFSET * scales * whole.sum(1)

    def __call__(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The product as two factors, the second a column. `rows` is overwritten."""
        step = _peaks(rows) / 127
        flat = torch.addcmul(torch.tensor(_OFFSET + 0.5), rows, 1 / step, out=rows).flatten(0, -2)
        pixels = flat.new_empty((1, 1, _padded(len(flat)), flat.shape[1]), dtype=torch.uint8)
        pixels[0, 0, : len(flat)] = flat
        product = torch.ops.onednn.qconv_pointwise(
            pixels.permute(0, 3, 1, 2), 1.0, 0, *self._kernel, *_POINTWISE,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return product[0, :, 0].T[: len(flat)].unflatten(0, rows.shape[:-1]), step


def _peaks(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, True), -rows.amin(-1, True)).clamp_min_(1e-20)


def _padded(count: int) -> int:
    """oneDNN compiles and keeps a kernel for each size, so there are only a few sizes."""
    unit = max(2, 1 << max(0, count.bit_length() - 4))
    return -(-count // unit) * unit


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, peaks: Tensor, trainable: bool) -> None:
        super().__init__()
        weight = linear.weight.detach()
        smooth = peaks.clamp_min(peaks[peaks > 0].median()).sqrt()  # after a ReLU, most may be 0
        self._shrink = 1 / smooth
        self._matrix = Int8Matrix(weight * smooth)
        self._bias = torch.zeros(1) if linear.bias is None else linear.bias.detach().clone()
        self._weight = weight if trainable else None

    @cached_property
    def transposed(self) -> Int8Matrix:
        if self._weight is None:
            raise RuntimeError("this layer was quantised for inference only")
        return Int8Matrix(self._weight.T.clone(memory_format=torch.contiguous_format))

    def product(self, x: Tensor) -> Tensor:
        product, step = self._matrix(x * self._shrink)
        return torch.addcmul(self._bias, product, step, out=product)

    def forward(self, x: Tensor) -> Tensor:
        if not x.requires_grad:
            return self.product(x)
        output: Tensor = _Frozen.apply(x, self)  # type: ignore[no-untyped-call]
        return output


class _Frozen(torch.autograd.Function):
    """Passes gradients through a frozen layer in eight bits too, for training adapters."""

    @staticmethod
    def forward(ctx: torch.autograd.Function, x: Tensor, layer: Int8Linear) -> Tensor:
        ctx.layer = layer  # type: ignore[attr-defined]
        return layer.product(x).detach()  # autograd would not let an adapter add to a view

    @staticmethod
    def backward(ctx: torch.autograd.Function, gradient: Tensor) -> tuple[Tensor, None]:
        product, step = ctx.layer.transposed(gradient.clone())  # type: ignore[attr-defined]
        return product.mul_(step), None


def quantise(model: nn.Module, calibrate: Callable[[], object], trainable: bool = False) -> None:
    """Replaces the frozen linear layers that `calibrate` runs through."""
    peaks: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peaks[layer] = inputs[0].abs().flatten(0, -2).amax(0)

    layers = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad
    }
    hooks = [layer.register_forward_pre_hook(record) for layer in layers.values()]
    with torch.no_grad():
        calibrate()
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        if layer in peaks:
            model.set_submodule(name, Int8Linear(layer, peaks[layer], trainable))
