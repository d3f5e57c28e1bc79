import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FORBIDDEN = {"core": {"bot", "adapters", "discord", "telegram"}, "adapters": {"bot"}}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_dependencies_point_inward(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            assert not {name.partition(".")[0] for name in names} & FORBIDDEN[package], path


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("core.engine", {"spacy", "aiosqlite", "discord", "telegram", "transformers"}),
        ("bot.cli", {"torch", "numpy", "pydantic", "discord", "telegram"}),
    ],
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not unwanted & set(loaded)
