import asyncio

import pytest
import torch

from core.engine import open_engine
from core.requests import Satire, SatireRequest
from core.settings import EngineSettings, ModelSettings

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]

PAIR = "President vows to cut taxes", "President vows to cut hair"


async def test_half_precision_scores_as_the_cpu_does():
    scores = []
    for models in (ModelSettings(device="cuda"), ModelSettings(device="cpu", precision="float32")):
        async with open_engine(EngineSettings(models=models)) as engine:
            scores.append(await engine.satire.score(*PAIR))
    assert scores[0] == pytest.approx(scores[1], abs=0.03)


@pytest.mark.parametrize(("method", "count"), [("evolve", 64), ("galmet", 4)])
async def test_many_requests_share_batches_within_8_gb(method, count):
    async with open_engine(EngineSettings()) as engine:
        requests = [SatireRequest(headline=PAIR[0], seed=n, method=method) for n in range(count)]
        results = await asyncio.gather(*map(engine.make, requests))
        assert all(isinstance(result, Satire) for result in results)
        assert engine.queue.stats.items > 4 * engine.queue.stats.batches
    assert torch.cuda.max_memory_allocated() < 8 * 2**30
