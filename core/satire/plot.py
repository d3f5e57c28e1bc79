"""Draws a search: fitness and edit distance by generation."""

from importlib.util import find_spec
from pathlib import Path

from core.errors import UsageError
from core.requests import Satire


def check_plot(path: Path) -> None:
    """Fails before the search, rather than after it."""
    if not find_spec("matplotlib"):
        raise UsageError('--plot needs matplotlib: run pip install ".[plot]" in the checkout.')
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError("--plot needs a file name that ends in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")


def plot_search(result: Satire, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    figure.suptitle(result.text, wrap=True, fontsize=10, parse_math=False)
    measures = {"score": "fitness", "distance": "edit distance"}
    for axes, (measure, label) in zip(figure.subplots(1, 2), measures.items(), strict=True):
        for which in ("best", "mean"):
            values = [getattr(step, f"{which}_{measure}") for step in result.generations]
            axes.plot(values, marker="o", label=which)
        axes.set(xlabel="generation", ylabel=label)
        axes.locator_params(axis="x", integer=True)
        axes.legend()
    try:
        figure.savefig(path, dpi=120)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
