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


class Int8Matrix:
    """Multiplies rows by the transpose of `weight`."""

    def __init__(self, weight: Tensor) -> None:
        self._scales = weight.abs().amax(1).clamp_min(1e-8) / _WEIGHT_RANGE
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        whole = (weight / self._scales[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)

    def __call__(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The product as two factors, the second a column. `rows` is overwritten."""
        step = torch.maximum(rows.amax(-1, True), -rows.amin(-1, True)).clamp_min_(1e-20) / 127
        whole = torch.addcmul(torch.tensor(128.5), rows, 1 / step, out=rows).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, self._packed, self._scales, self._zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return product, step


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
        return Int8Matrix(self._weight.T.contiguous())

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
        return layer.product(x)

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
