"""Chooses the device, and the fastest precision that is sound on it."""

from dataclasses import dataclass

import torch

from core.errors import UsageError
from core.settings import ModelSettings


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        """The type of activations. Under int8 only the matrix products are integer."""
        return torch.float32 if self.precision == "int8" else getattr(torch, self.precision)

    @property
    def slots(self) -> int:
        """Enough requests at once to fill a batch. More would only make each of them slower."""
        return 4 if self.device.type == "cpu" else 64

    @property
    def batch_tokens(self) -> int:
        """Two cores gain nothing past some 800 tokens, and a longer batch delays other tasks."""
        return 1024 if self.device.type == "cpu" else 32_768


def choose_hardware(settings: ModelSettings) -> Hardware:
    usable = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    name = next(filter(usable.get, usable)) if settings.device == "auto" else settings.device
    device = torch.device(name)
    if not usable[device.type] or (device.index or 0) >= max(1, torch.cuda.device_count()):
        raise UsageError(f'models.device is "{name}", which this machine lacks; use "auto".')
    has_int8 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if settings.precision == "int8" and not has_int8:
        raise UsageError('models.precision "int8" needs an x86 CPU with AVX2; use "auto".')
    if settings.precision != "auto":
        return Hardware(device, settings.precision)
    if device.type != "cpu":
        return Hardware(device, "float16")
    return Hardware(device, "int8" if has_int8 else "float32")
