"""Where weights come from: base models from a hub or a folder, ours from the package."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import ModelError, WittiestError
from core.settings import ModelSettings

if TYPE_CHECKING:
    import torch

BACKBONE = "FacebookAI/roberta-base"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SHIPPED = Path(str(resources.files("core") / "weights"))

_NEEDED = ("config.json", "tokenizer.json", "model.safetensors")


class ModelFiles:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    def base(self, name: str) -> Path:
        """The folder of a base model. Once it is on disk the network is left alone."""
        if Path(name).is_absolute() or name.startswith("."):
            return _existing(Path(name), name)
        if folder := self._settings.folder:
            return _existing(folder / name.rpartition("/")[2], name)
        import huggingface_hub as hub

        try:
            cached = [hub.try_to_load_from_cache(name, file) for file in _NEEDED]
            if all(isinstance(path, str) for path in cached):
                return Path(str(cached[0])).parent
            patterns = [*_NEEDED, "tokenizer_config.json", "vocab.*", "merges.txt", "*.model"]
            path = Path(hub.snapshot_download(name, allow_patterns=patterns))
            (path / "model.safetensors").stat()
        except Exception as error:
            raise ModelError(
                f"The model {name} is not on this machine and could not be downloaded from "
                "huggingface.co; check the network, or set models.folder."
            ) from error
        return path

    def trained(self, name: str) -> Path:
        """One of our own files: the operator's retrained one if there is one."""
        own = self._settings.weights
        return own / name if own and (own / name).exists() else SHIPPED / name

    def tensors(self, name: str) -> "dict[str, torch.Tensor]":
        from safetensors.torch import load_file

        path = self.trained(f"{name}.safetensors")
        with reading(path):
            return load_file(path)

    @cached_property
    def version(self) -> str:
        """Changes whenever a trained weight does."""
        digest = hashlib.sha256()
        for shipped in sorted(SHIPPED.glob("*.*")):
            digest.update(self.trained(shipped.name).read_bytes())
        return digest.hexdigest()[:12]


def holds_weights(folder: Path) -> bool:
    return any((folder / shipped.name).exists() for shipped in SHIPPED.iterdir())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file when loading it fails. The libraries raise all sorts, bare Exception too."""
    try:
        yield
    except WittiestError:
        raise
    except Exception as error:
        raise ModelError(
            f"The model at {path} is damaged or incomplete; delete it and "
            f"{'reinstall Wittiest' if SHIPPED in path.parents else 'fetch it again'}."
        ) from error


def _existing(folder: Path, name: str) -> Path:
    if not folder.is_dir():
        raise ModelError(f"The model {name} is missing: there is no folder {folder}.")
    return folder
