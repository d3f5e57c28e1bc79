"""The bot and its workers, through a real nats-server."""

import asyncio
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
import numpy as np
import pytest

from bot.assemble import assemble, open_backend
from bot.work import work
from core.chat.values import TERMINAL
from core.errors import DeadlineError
from core.remote.errors import NoWorkerError
from core.requests import JokeRequest
from tests.doubles.crowd import Crowd
from tests.doubles.loopback import free_port, until
from tests.doubles.models import WordSwap, vector
from tests.doubles.processes import NATS_SERVER, SMALL, nats_server, process
from tests.doubles.world import World

pytestmark = pytest.mark.skipif(not NATS_SERVER, reason="needs nats-server")


@pytest.fixture
def port() -> int:
    return free_port()


@pytest.fixture
def nats(port: int) -> dict:
    return {"url": f"nats://127.0.0.1:{port}", "heartbeat_seconds": 0.25}


@asynccontextmanager
async def worker(world: World, nats: dict) -> AsyncIterator[None]:
    stop = asyncio.Event()
    working = asyncio.create_task(work(world.settings(nats=nats), stop))
    try:
        yield
    finally:
        stop.set()
        await working


async def test_requests_vectors_and_failures_cross_the_queue(
    world: World, port: int, nats: dict
) -> None:
    nats["token"] = "secret"
    settings = world.settings(nats=nats, safety={"blocked_words": ["taxes"]})
    async with (
        nats_server(port, world.folder, "--auth", "secret"),
        worker(world, nats),
        open_backend(settings) as remote,
    ):
        await until(lambda: remote.status.workers)
        jokes = await asyncio.gather(
            *(remote.make(JokeRequest(topic=f"t{n}", seed=n)) for n in range(20))
        )
        assert [joke.topic for joke in jokes] == [f"t{n}" for n in range(20)]
        assert world.models.status.batches < 20  # the slots share one batching queue
        assert (await remote.make(JokeRequest(topic="taxes", seed=0))).reason == "tragedy"
        assert np.allclose(await remote.embed(["a", "b"]), [vector("a"), vector("b")], atol=1e-6)
        world.models.free.clear()
        with pytest.raises(DeadlineError):
            await remote.make(JokeRequest(seed=0, deadline=time.time() + 0.3))


async def test_a_killed_worker_s_request_is_answered_once_by_another(
    world: World, port: int, nats: dict
) -> None:
    config = world.config(nats=nats).rename(world.folder / "worker.toml")
    async with (
        nats_server(port, world.folder),
        process(*SMALL, "worker", "--config", config, log=world.log, MODEL_SECONDS="600") as doomed,
        open_backend(world.settings(nats=nats)) as remote,
    ):
        await until(lambda: remote.status.workers)
        async with world.bot("telegram", nats=nats):
            asked = world.telegram.say("/joke")
            await until(lambda: job_is_taken(remote))
            async with worker(world, nats):
                await until(lambda: remote.status.workers == 2)
                doomed.send_signal(signal.SIGKILL)
                assert "What do you call" in (await world.telegram.answer_to(asked))["text"]
    assert len(world.telegram.sent) == len(world.models.requests) == 1


async def test_tuning_waits_while_the_workers_have_different_models(
    world: World, port: int, nats: dict, monkeypatch
) -> None:
    settings = world.settings(nats=nats, limits={"chat_per_minute": 1000})
    async with nats_server(port, world.folder), worker(world, nats), assemble(settings) as parts:
        await until(lambda: parts.backend.status.workers)
        headlines = [f"Story {number} ends" for number in range(60)]
        await Crowd(parts.service, TERMINAL).teach(headlines, lambda reply: reply.id % 2 == 0)
        monkeypatch.setattr("bot.assemble.open_models", WordSwap(version="v2").open)
        async with worker(world, nats):
            await until(lambda: parts.backend.status.workers == 2)
            (outcome,) = await parts.tuner.run()
    assert "different models" in outcome.sentence
    assert not world.models.embedded


async def job_is_taken(remote) -> bool:
    link = remote._link
    return (await link.jetstream.consumer_info(link.stream, "workers")).num_ack_pending > 0


async def test_it_recovers_from_a_restart_of_nats(world: World, port: int, nats: dict) -> None:
    nats["heartbeat_seconds"] = 1
    async with (
        nats_server(port, world.folder) as server,
        worker(world, nats),
        world.bot("telegram", nats=nats),
    ):
        assert "What do you call" in (await world.telegram.ask("/joke"))["text"]
        server.kill()
        await server.wait()
        during = world.telegram.say("/joke")
        async with nats_server(port, world.folder):
            assert "What do you call" in (await world.telegram.answer_to(during))["text"]


async def test_users_and_the_health_check_hear_when_no_worker_is_alive(
    world: World, port: int, nats: dict
) -> None:
    metrics = {"enabled": True, "port": free_port()}

    async def problems() -> list[str]:
        async with httpx.AsyncClient() as web:
            return (await web.get(f"http://127.0.0.1:{metrics['port']}/health")).json()["problems"]

    async def healthy() -> bool:
        return not await problems()

    async with nats_server(port, world.folder), world.bot("telegram", nats=nats, metrics=metrics):
        assert "None of my workers" in (await world.telegram.ask("/joke"))["text"]
        assert await problems() == ["no worker is alive"]
        async with worker(world, nats):
            await until(healthy)
            assert "went wrong" in (await world.telegram.ask("/joke crash"))["text"]
    assert len(world.models.requests) == 1  # a failure is an answer, and is not tried again


async def test_a_server_that_is_down_names_the_keys(world: World, nats: dict, monkeypatch) -> None:
    monkeypatch.setattr("core.remote.link.CONNECT_SECONDS", 0.3)
    with pytest.raises(NoWorkerError, match=r"nats\.url and nats\.token"):
        async with open_backend(world.settings(nats=nats)):
            pytest.fail("it connected")
