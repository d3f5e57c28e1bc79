"""Times the engine and the command line, each figure beside its baseline from the same run.

python -m bench.speed HEADLINES.txt [--only PART]... [--count N]
"""

import asyncio
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

import click
import torch

from core.engine import LocalEngine, open_engine
from core.files import read_text
from core.inference.files import BACKBONE
from core.inference.pretrained import open_base
from core.requests import Declined, JokeRequest, Request, SatireRequest
from core.safety.classifier import Classify
from core.settings import EngineSettings

KNOWN_TOPICS = ("cats", "coffee", "Mondays", "pirates", "football", "taxes", "wifi", "pizza")
UNKNOWN_TOPICS = ("axolotl tanks", "kombucha", "spreadsheet macros", "curling irons", "tiny homes")


class Bench:
    def __init__(self, engine: LocalEngine, headlines: list[str], count: int) -> None:
        self.engine, self.headlines, self.count = engine, headlines, count
        self.items: Counter[str] = Counter()
        self.seconds: Counter[str] = Counter()
        self.default_median = 0.0
        run = engine.queue.holder.run

        def counted(task: Any, items: list[Any]) -> list[Any]:
            started = time.perf_counter()
            outputs = run(task, items)
            self.items[type(task).__name__] += len(items)
            self.seconds[type(task).__name__] += time.perf_counter() - started  # type: ignore[assignment]
            return outputs

        engine.queue.holder.run = counted  # type: ignore[method-assign]

    async def one_at_a_time(self, name: str, requests: Iterable[Request]) -> list[float]:
        """Declined requests are quick, so they are left out."""
        times, self.items, self.seconds = [], Counter(), Counter()
        for request in requests:
            before = self.items.copy(), self.seconds.copy()
            started = time.perf_counter()
            if isinstance(await self.engine.make(request), Declined):
                self.items, self.seconds = before
            else:
                times.append(time.perf_counter() - started)
        worst = quantiles(times, n=20, method="inclusive")[-1]
        click.echo(f"{name}: median {median(times):.3f} s, 95th {worst:.3f} s, {len(times)} runs")
        return times

    def satires(self, headlines: list[str], method: Any = "evolve") -> list[Request]:
        return [SatireRequest(headline=h, seed=n, method=method) for n, h in enumerate(headlines)]

    async def default(self) -> None:
        times = await self.one_at_a_time("satirize", self.satires(self.headlines[: self.count]))
        self.default_median = median(times)
        gate = self.seconds["Classify"]
        click.echo(f"  the gate adds {gate / (sum(times) - gate):.0%}")
        click.echo(f"  shares: { {k: round(v / sum(times), 2) for k, v in self.seconds.items()} }")
        harms = await self.engine.queue.run(Classify(), self.headlines[:100])
        fit = [h for h, harm in zip(self.headlines, harms, strict=False) if max(harm) < 0.05]
        long = [", as ".join(fit[i : i + 7])[:300] for i in range(0, 35, 5)]
        await self.one_at_a_time("satirize, 300 characters", self.satires(long))

    async def jokes(self) -> None:
        for name, topics in (
            ("known", KNOWN_TOPICS),
            ("unknown", UNKNOWN_TOPICS),
            ("no", ("",) * 8),
        ):
            requests = [JokeRequest(topic=topic, seed=n) for n, topic in enumerate(topics * 2)]
            await self.one_at_a_time(f"joke, {name} topic", requests)
        infills = [JokeRequest(topic=topic, method="infill", seed=0) for topic in KNOWN_TOPICS]
        await self.engine.make(infills[0])
        await self.one_at_a_time("joke, infill", infills)

    async def papers(self) -> None:
        """The published way is timed on a sample of passes, multiplied by our own pass counts."""
        await self.engine.make(self.satires(["Council approves plan"], "mlm")[0])
        await self.one_at_a_time("mlm", self.satires(self.headlines[:8], "mlm"))
        times = await self.one_at_a_time("galmet", self.satires(self.headlines[:4], "galmet"))
        scored, filled = (self.items[task] / len(times) for task in ("Rate", "FillGap"))
        folder = self.engine.queue.holder.files.base(BACKBONE)
        tokenizer, rater = open_base(folder, "regression", new_head=True)
        filler = open_base(folder, "masked", new_head=False)[1]

        def pass_seconds(model: Any, **padding: Any) -> float:
            inputs = [tokenizer(h, return_tensors="pt", **padding) for h in self.headlines[:8]]
            return median(_seconds(model, **x) for x in inputs)

        score, fill = (
            pass_seconds(rater, padding="max_length", max_length=512),
            pass_seconds(filler),
        )
        published = scored * score + filled * fill
        click.echo(
            f"published way: {scored:.0f} scores at {score:.3f} s "
            f"and {filled:.0f} fills at {fill:.3f} s, {published:.0f} s"
        )
        click.echo(f"  galmet is {published / fmean(times):.0f} times faster")
        if self.default_median:
            click.echo(f"  the default is {published / self.default_median:.0f} times faster")

    async def batching(self) -> None:
        queue, texts = self.engine.queue, self.headlines[:128]
        started = time.perf_counter()
        for text in texts:
            await queue.run(Classify(), [text])
        alone = time.perf_counter() - started
        await queue.run(Classify(), texts)
        together = time.perf_counter() - started - alone
        click.echo(
            f"texts a second: {len(texts) / alone:.0f} alone, "
            f"{len(texts) / together:.0f} batched, ratio {alone / together:.1f}"
        )

    async def loaded(self) -> None:
        """64 requests in flight."""
        requests = iter(
            self.satires(
                self.headlines[: 2 * self.count] * (20 if torch.cuda.is_available() else 1)
            )
        )
        times = []

        async def asker() -> None:
            for request in requests:
                asked = time.perf_counter()
                if not isinstance(await self.engine.make(request), Declined):
                    times.append(time.perf_counter() - asked)

        started, before = time.perf_counter(), self.engine.queue.stats.model_seconds
        await asyncio.gather(*(asker() for _ in range(64)))
        took = time.perf_counter() - started
        share = (self.engine.queue.stats.model_seconds - before) / took
        click.echo(
            f"loaded: {len(times) / took:.1f} requests a second, "
            f"95th {quantiles(times, n=20)[-1]:.1f} s, {share:.0%} inside the models"
        )
        if torch.cuda.is_available():
            click.echo(f"  GPU memory: {torch.cuda.max_memory_allocated() / 2**30:.1f} GB")

    async def start_up(self) -> None:
        command = Path(sys.executable).with_name("wittiest")
        for arguments in (
            ["--help"],
            ["satirize", "Council approves plan to tackle potholes"],
            ["joke", "cats"],
        ):
            times = [_seconds(subprocess.check_output, [command, *arguments]) for _ in range(3)]
            click.echo(f"wittiest {arguments[0]}, cold: {median(times):.2f} s")


def _seconds(work: Callable[..., object], *args: Any, **kwargs: Any) -> float:
    started = time.perf_counter()
    with torch.inference_mode():
        work(*args, **kwargs)
    return time.perf_counter() - started


PARTS: dict[str, Callable[[Bench], Awaitable[None]]] = {
    part.__name__: part
    for part in (
        Bench.default,
        Bench.jokes,
        Bench.batching,
        Bench.loaded,
        Bench.papers,
        Bench.start_up,
    )
}


async def measure(headlines: list[str], parts: Iterable[str], count: int) -> None:
    async with open_engine(EngineSettings()) as engine:
        await engine.warm_up()
        click.echo(f"{engine.queue.holder.hardware}, {torch.get_num_threads()} threads")
        bench = Bench(engine, headlines, count)
        for part in parts:
            await PARTS[part](bench)


@click.command(help=__doc__)
@click.argument("headlines", type=Path)
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)))
@click.option("--count", default=60, help="Headlines for the default method.")
def main(headlines: Path, only: tuple[str, ...], count: int) -> None:
    asyncio.run(measure(read_text(headlines).splitlines(), only or PARTS, count))


if __name__ == "__main__":
    main()
