"""The single owner of the models."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import torch

from core.inference.files import ModelFiles, reading
from core.inference.hardware import choose_hardware
from core.inference.queue import Item, Output, Task
from core.settings import ModelSettings

Model = TypeVar("Model")
Module = TypeVar("Module", bound=torch.nn.Module)


class Holder:
    def __init__(self, settings: ModelSettings) -> None:
        self.hardware = choose_hardware(settings)
        self.batch_tokens = self.hardware.batch_tokens
        self.files = ModelFiles(settings)
        self.loading = False
        self.loaded_at = 0.0
        self.loading_seconds = 0.0
        self._models: dict[Hashable, Any] = {}

    def model(self, load: Callable[..., Model], *args: Hashable) -> Model:
        """`load(holder, *args)`, called when first needed and kept."""
        key = (load, args)
        if key not in self._models:
            nested, self.loading, started = self.loading, True, time.monotonic()
            try:
                self._models[key] = load(self, *args)
            finally:
                self.loaded_at = time.monotonic()
                if not nested:
                    self.loading_seconds += self.loaded_at - started
                self.loading = nested
        model: Model = self._models[key]
        return model

    def trained(self, build: Callable[[], Module], name: str) -> Module:
        """One of our own modules, with its trained weights."""
        module: Module = self.model(_load_trained, build, name)
        return module

    def run(self, task: Task[Item, Output], items: list[Item]) -> list[Output]:
        """A batch that does not fit in GPU memory is halved and tried again."""
        try:
            with torch.inference_mode():
                return task.run(self, items)
        except torch.OutOfMemoryError:
            if len(items) == 1:
                raise
        torch.cuda.empty_cache()
        half = len(items) // 2
        return self.run(task, items[:half]) + self.run(task, items[half:])


def _load_trained(holder: Holder, build: Callable[[], Module], name: str) -> Module:
    module = build()
    with reading(holder.files.trained(f"{name}.safetensors")):
        module.load_state_dict(holder.files.tensors(name))
    return module.to(holder.hardware.device, holder.hardware.dtype).eval()
