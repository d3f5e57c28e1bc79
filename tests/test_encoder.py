import pytest
import torch
import transformers

from core.errors import ModelError
from core.inference.encoder import Encoder, Row
from core.inference.files import SENTENCE_MODEL, ModelFiles
from core.inference.hardware import Hardware, choose_hardware
from core.inference.int8 import quantise
from core.settings import ModelSettings

TEXTS = ["Council approves plan", "Scientists find a very large and rather angry crab near Oslo"]
FLOAT = Hardware(torch.device("cpu"), "float32")


@pytest.fixture(scope="module")
def folder():
    return ModelFiles(ModelSettings()).base(SENTENCE_MODEL)


def encoded(encoder, texts):
    return encoder([Row(encoder.ids(text)) for text in texts]).float().cpu()


@pytest.mark.models
@pytest.mark.parametrize("name", [SENTENCE_MODEL, "FacebookAI/roberta-base"])
def test_the_encoder_matches_transformers(name):
    folder = ModelFiles(ModelSettings()).base(name)
    ours, theirs = Encoder(folder, FLOAT), transformers.AutoModel.from_pretrained(folder)
    expected = [theirs(torch.tensor([ours.ids(text)])).last_hidden_state[0] for text in TEXTS]
    torch.testing.assert_close(encoded(ours, TEXTS), torch.cat(expected), atol=1e-3, rtol=0)


@pytest.mark.models
def test_this_machines_precision_stays_close_to_float32(folder):
    fast = encoded(Encoder(folder, choose_hardware(ModelSettings())), TEXTS)
    assert torch.cosine_similarity(fast, encoded(Encoder(folder, FLOAT), TEXTS)).min() > 0.98


@pytest.mark.models
def test_a_damaged_base_model_is_named(folder, tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_bytes((folder / name).read_bytes()[:1_000_000])
    with pytest.raises(ModelError, match=f"{tmp_path}.* damaged"):
        Encoder(tmp_path, FLOAT)


def test_a_layer_after_a_relu_survives_quantising():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Linear(64, 2)).requires_grad_(False)
    sample, x = torch.randn(1, 64) - 1, torch.randn(5, 64)
    wanted = model(x)
    quantise(model, lambda: model(sample))
    assert torch.allclose(model(x), wanted, atol=0.05)
