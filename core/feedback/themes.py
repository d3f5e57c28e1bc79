"""Directions of meaning along which a taste is likely to lie."""

from importlib import resources

import numpy as np

from core.backend import Backend
from core.feedback.taste import Floats


async def theme_directions(backend: Backend) -> Floats:
    """A row a theme: how its examples differ from those of all themes."""
    lines = (resources.files("core.feedback") / "themes.txt").read_text("utf-8").splitlines()
    themes = [line.split(", ") for line in lines if not line.startswith("#")]
    centres = np.array([(await backend.embed(examples)).mean(axis=0) for examples in themes])
    directions: Floats = centres - centres.mean(axis=0)
    return directions
