import asyncio
import threading
from dataclasses import dataclass, field

import pytest
import torch

from core.errors import BusyError, ModelError, UsageError
from core.inference.hardware import choose_hardware
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.settings import ModelSettings


@dataclass(eq=False)
class Shout:
    """Upper-cases texts, once `go` is set."""

    batches: list = field(default_factory=list)
    go: threading.Event = field(default_factory=threading.Event)
    started: threading.Event = field(default_factory=threading.Event)
    memory: int = 10_000

    def tokens(self, item):
        return len(item)

    def run(self, holder, items):
        self.started.set()
        assert self.go.wait(30)
        if len(items) > self.memory:
            raise torch.OutOfMemoryError
        self.batches.append(items)
        if "poison" in items:
            raise ValueError("poison")
        return [item.upper() for item in items if item != "swallowed"]


@pytest.fixture
async def queue():
    queue = InferenceQueue(Holder(ModelSettings(device="cpu")), size=50)
    yield queue
    await queue.close()


@pytest.fixture
def task():
    task = Shout()
    task.go.set()
    return task


async def blocked_on(queue):
    task = Shout()
    running = asyncio.create_task(queue.run(task, ["first"]))
    await asyncio.to_thread(task.started.wait, 30)
    return task, running


async def test_work_of_one_kind_is_merged_across_callers(queue, task):
    answers = await asyncio.gather(queue.run(task, ["a", "b"]), queue.run(task, ["c"]))
    assert answers == [["A", "B"], ["C"]]
    assert task.batches == [["a", "b", "c"]]


async def test_batches_hold_like_lengths_and_respect_the_token_cap(queue, task):
    queue.holder.batch_tokens = 40
    items = ["x" * 2, "y" * 20] * 4
    assert await queue.run(task, items) == [item.upper() for item in items]
    assert task.batches == [["xx"] * 4, ["y" * 20] * 2, ["y" * 20] * 2]


async def test_a_full_queue_refuses_while_the_model_is_still_busy(queue):
    task, running = await blocked_on(queue)
    waiting = asyncio.create_task(queue.run(task, ["w"] * 50))
    await asyncio.sleep(0)
    with pytest.raises(BusyError):
        await queue.run(task, ["one more"])
    task.go.set()
    assert await running == ["FIRST"]
    assert await waiting == ["W"] * 50


async def test_abandoned_work_never_runs_and_frees_its_room(queue):
    task, running = await blocked_on(queue)
    abandoned = asyncio.create_task(queue.run(task, ["gone"] * 50))
    await asyncio.sleep(0)
    abandoned.cancel()
    later = asyncio.create_task(queue.run(task, ["kept"]))
    task.go.set()
    await asyncio.gather(running, later)
    assert task.batches == [["first"], ["kept"]]


@pytest.mark.parametrize("bad", ["poison", "swallowed"])
async def test_a_bad_item_fails_only_its_own_caller(queue, task, bad):
    good, failed = await asyncio.gather(
        queue.run(task, ["fine"]), queue.run(task, [bad]), return_exceptions=True
    )
    assert good == ["FINE"]
    assert isinstance(failed, ModelError)
    assert await queue.run(task, ["later"]) == ["LATER"]


async def test_a_batch_too_big_for_memory_is_split(queue, task):
    task.memory = 2
    assert await queue.run(task, list("abcde")) == list("ABCDE")
    assert max(map(len, task.batches)) == 2


async def test_closing_answers_everyone_even_if_the_model_is_stuck(queue, monkeypatch):
    monkeypatch.setattr("core.inference.thread.GRACE_SECONDS", 0.01)
    task, running = await blocked_on(queue)
    waiting = asyncio.create_task(queue.run(task, ["second"]))
    await asyncio.sleep(0)
    assert queue.stuck_seconds > 0
    await queue.close()
    for caller in (running, waiting, queue.run(task, ["late"])):
        with pytest.raises(BusyError):
            await caller
    task.go.set()


@pytest.mark.parametrize(
    ("cuda", "mps", "cpu", "device", "precision"),
    [
        (True, True, "AVX2", "cuda", "float16"),
        (False, True, "DEFAULT", "mps", "float16"),
        (False, False, "AVX2", "cpu", "int8"),
        (False, False, "SVE256", "cpu", "float32"),
    ],
)
def test_the_best_device_and_precision_are_chosen(monkeypatch, cuda, mps, cpu, device, precision):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: cpu)
    hardware = choose_hardware(ModelSettings())
    assert (hardware.device.type, hardware.precision) == (device, precision)


def test_a_missing_device_names_the_setting():
    with pytest.raises(UsageError, match=r"models\.device"):
        choose_hardware(ModelSettings(device="cuda:99"))
