from collections.abc import AsyncIterator
from pathlib import Path

import pytest

from bot.settings import ENVIRONMENT
from tests.doubles.world import World, open_world


@pytest.fixture
async def world(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> AsyncIterator[World]:
    for variable in ENVIRONMENT:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("core.chat.outlets.REDRAW_SECONDS", 0.01)
    async with open_world(tmp_path) as world:
        monkeypatch.setattr("bot.assemble.open_models", world.models.open)
        yield world
