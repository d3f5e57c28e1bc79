"""The health endpoint and the Prometheus metrics."""

import importlib.util
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from itertools import accumulate
from typing import TYPE_CHECKING

from aiohttp import web

from bot.settings import MonitorSettings
from core.backend import Backend
from core.chat.activity import LATENCY_BOUNDS
from core.chat.service import ChatService
from core.errors import UsageError

if TYPE_CHECKING:
    from prometheus_client import Metric

Problems = Callable[[], list[str]]


@asynccontextmanager
async def monitor(
    settings: MonitorSettings, problems: Problems, backend: Backend, service: ChatService | None
) -> AsyncIterator[None]:
    if not settings.enabled:
        yield
        return

    async def health(_: web.Request) -> web.Response:
        found = problems()
        report = {"ok": not found, "problems": found, "workers": backend.status.workers}
        return web.json_response(report, status=503 if found else 200)

    async def metrics(_: web.Request) -> web.Response:
        if not importlib.util.find_spec("prometheus_client"):
            return web.Response(status=501, text='Run pip install ".[metrics]" in the checkout.\n')
        from prometheus_client import REGISTRY, generate_latest

        body = generate_latest(REGISTRY) + generate_latest(_Collector(backend, service))
        return web.Response(body=body, content_type="text/plain", charset="utf-8")

    app = web.Application()
    app.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise UsageError(
                f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}); change "
                "metrics.host or metrics.port."
            ) from error
        yield
    finally:
        await runner.cleanup()


class _Collector:
    def __init__(self, backend: Backend, service: ChatService | None) -> None:
        self._backend = backend
        self._service = service

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import core

        def counted(name: str, text: str, label: str, counts: Mapping[str, int]) -> "Metric":
            family = core.CounterMetricFamily(f"wittiest_{name}", text, labels=[label])
            for value, count in counts.items():
                family.add_metric([value], count)
            return family

        status, gauge = self._backend.status, core.GaugeMetricFamily
        yield gauge("wittiest_workers", "Processes with models loaded", status.workers)
        yield gauge("wittiest_queue_depth", "Texts waiting for a model", status.depth)
        yield core.SummaryMetricFamily(
            "wittiest_batch_size", "Texts in a batch", status.batches, status.items
        )
        yield core.CounterMetricFamily(
            "wittiest_model_seconds", "Time inside the models", status.model_seconds
        )
        if self._service is None:
            return
        activity, waiting = self._service.activity, self._service.orders.line.waiting
        yield gauge("wittiest_requests_waiting", "Requests waiting for their turn", waiting)
        yield counted("replies", "Results delivered", "platform", activity.replies)
        yield counted("refusals", "Commands not served", "reason", activity.refusals)
        yield counted("votes", "Votes and reactions stored", "by", activity.votes)
        bounds = [*map(str, LATENCY_BOUNDS), "+Inf"]
        yield core.HistogramMetricFamily(
            "wittiest_request_seconds",
            "From a command to its delivered result",
            list(zip(bounds, accumulate(activity.latencies), strict=True)),
            activity.seconds,
        )
