"""Real processes: the `wittiest` command, and nats-server."""

import asyncio
import json
import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from bot.settings import ENVIRONMENT
from tests.doubles.loopback import Json, until

Process = asyncio.subprocess.Process

ROOT = Path(__file__).parents[2]
SMALL = (sys.executable, "-m", "tests.doubles.wittiest")
REAL = (str(Path(sys.executable).with_name("wittiest")),)
NATS_SERVER = shutil.which("nats-server", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def write_config(path: Path, sections: Mapping[str, Json]) -> Path:
    lines = []
    for name, values in sections.items():
        pairs = (
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()
        )
        lines += [f"[{name}]", *pairs]
    path.write_text("\n".join(lines), "utf-8")
    return path


def environment(**more: str) -> dict[str, str]:
    """Without the tokens of whoever runs the tests."""
    return {key: value for key, value in os.environ.items() if key not in ENVIRONMENT} | more


@asynccontextmanager
async def process(*command: str | Path, log: Path, **variables: str) -> AsyncIterator[Process]:
    with log.open("ab") as output:
        child = await asyncio.create_subprocess_exec(
            *command, stdout=output, stderr=output, cwd=ROOT, env=environment(**variables)
        )
    try:
        yield child
    finally:
        if child.returncode is None:
            child.kill()
        await child.wait()


@asynccontextmanager
async def nats_server(port: int, folder: Path, *options: str) -> AsyncIterator[Process]:
    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = (NATS_SERVER or "nats-server", "-a", "127.0.0.1", "-p", str(port), "-js", "-sd")
    async with process(*command, folder, *options, log=folder / "nats.log") as server:
        await until(listening)
        yield server
