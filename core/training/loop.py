"""The training loop that every model shares."""

import itertools
import random
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm

from core.inference.hardware import Hardware, choose_hardware
from core.settings import ModelSettings

Example = TypeVar("Example")


def training_hardware(models: ModelSettings) -> Hardware:
    """As for inference, but never half precision, in which AdamW's small steps vanish."""
    torch.manual_seed(0)
    hardware = choose_hardware(models)
    return hardware if hardware.precision == "int8" else Hardware(hardware.device, "float32")


def batches(
    examples: Sequence[Example], size: int, length: Callable[[Example], int], seed: int = 0
) -> list[list[Example]]:
    """One shuffled epoch, with like lengths together."""
    rng = random.Random(seed)
    shuffled = rng.sample(examples, len(examples))
    made = []
    for start in range(0, len(shuffled), 8 * size):
        pool = sorted(shuffled[start : start + 8 * size], key=length)
        made += [pool[i : i + size] for i in range(0, len(pool), size)]
    return rng.sample(made, len(made))


def fit(
    name: str,
    parameters: Iterable[Tensor],
    steps: Sequence[Example],
    loss: Callable[[Example], Tensor],
    rate: float,
    minutes: float = float("inf"),
) -> None:
    """AdamW with a short warm-up and a linear decay, over the steps or the minutes."""
    trained = [parameter for parameter in parameters if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, betas=(0.9, 0.98), fused=True)
    started, smoothed = time.monotonic(), 0.0
    with tqdm(desc=name, total=100, unit="%", mininterval=1) as bar:
        for number in itertools.count():
            done = max(number / len(steps), (time.monotonic() - started) / 60 / minutes)
            bar.update(min(100, int(100 * done)) - bar.n)
            if done >= 1:
                break
            optimiser.param_groups[0]["lr"] = rate * min(0.05 + done / 0.04, 1 - done)
            value = loss(steps[number])
            value.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            smoothed += (value.item() - smoothed) / min(number + 1, 100)
            bar.set_postfix(loss=f"{smoothed:.4f}", step=number + 1, refresh=False)


def save(tensors: Mapping[str, Tensor], path: Path) -> None:
    """Half precision, and whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    halves = {
        name: (value.half() if value.is_floating_point() else value).detach().cpu().contiguous()
        for name, value in tensors.items()
    }
    partial = path.with_suffix(".partial")
    save_file(halves, partial)
    partial.chmod(0o644)
    partial.replace(path)
