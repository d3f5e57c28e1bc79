"""Loads the papers' models, which may be any `transformers` model that the operator names."""

from pathlib import Path
from typing import Any, Literal

import torch

from core.errors import ModelError
from core.inference.files import reading
from core.inference.hardware import Hardware
from core.inference.holder import Holder
from core.inference.int8 import CALIBRATION_TEXT, quantise

Kind = Literal["masked", "regression"]

RANK = 8


def load_pretrained(holder: Holder, kind: Kind, base: str, adapter: str | None) -> tuple[Any, Any]:
    """A tokenizer and a model, with the shipped adapter of that name merged in."""
    tokenizer, model = open_base(holder.files.base(base), kind, new_head=adapter is not None)
    if adapter:
        import peft

        weights = holder.files.tensors(adapter)
        with reading(holder.files.trained(f"{adapter}.safetensors")):
            model = with_adapter(model, kind)
            peft.set_peft_model_state_dict(model, weights)
            model = model.merge_and_unload()
    place(model.requires_grad_(False).eval(), tokenizer, holder.hardware)
    return tokenizer, model


def open_base(folder: Path, kind: Kind, new_head: bool) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    auto = transformers.AutoModelForMaskedLM
    options = {}
    if kind == "regression":
        auto = transformers.AutoModelForSequenceClassification
        options = {"num_labels": 1} if new_head else {}
    with reading(folder):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        model, report = auto.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **options
        )
    if report["missing_keys"] and not new_head:
        raise ModelError(f"The model at {folder} is not a trained {kind} model: it has no head.")
    return tokenizer, model


def with_adapter(model: Any, kind: Kind) -> Any:
    """Puts a new low-rank adapter on the top half of the layers."""
    import peft

    depth = model.config.num_hidden_layers
    top = "|".join(str(layer) for layer in range(depth // 2, depth))
    config = peft.LoraConfig(
        task_type="SEQ_CLS" if kind == "regression" else None,
        r=RANK,
        lora_alpha=2 * RANK,
        target_modules=rf".*\.layer\.({top})\..*(query|value|dense|_lin|lin\d)",
    )
    return peft.get_peft_model(model, config)


def place(model: Any, tokenizer: Any, hardware: Hardware, trainable: bool = False) -> None:
    model.to(hardware.device, hardware.dtype)
    if hardware.precision == "int8":
        sample = tokenizer(CALIBRATION_TEXT, return_tensors="pt")
        quantise(model, lambda: model(**sample), trainable)


def padded(tokenizer: Any, rows: list[list[int]], device: torch.device) -> dict[str, torch.Tensor]:
    return dict(tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(device))


def mask_logits(model: Any, inputs: dict[str, torch.Tensor], where: torch.Tensor) -> torch.Tensor:
    """Logits at the true places of `where`. The wide output layer sees only those."""
    hook = model.get_output_embeddings().register_forward_pre_hook(lambda _, x: x[0][where])
    try:
        logits: torch.Tensor = model(**inputs).logits
    finally:
        hook.remove()
    return logits.float()
