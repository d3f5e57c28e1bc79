"""A taste as it is stored: the layer, what it was fitted on, and how well it did."""

from core.requests import Taste, Value


class Layer(Value):
    taste: Taste
    fitted_at: float
    last_reply: int  # it has seen no reply with a higher id
    basis: str  # changes when something that it may have learned from is withdrawn
    votes: int
    before: float  # share of held-out pairs in the right order
    after: float
    likes: tuple[str, ...]
    dislikes: tuple[str, ...]
