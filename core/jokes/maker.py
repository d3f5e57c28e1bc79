"""The one way in to both joke methods."""

from core.inference.queue import InferenceQueue
from core.jokes.infill import Infiller
from core.jokes.puns import Punster
from core.requests import Declined, Joke, JokeRequest
from core.safety.gate import Gate
from core.settings import JokeSettings


class JokeMaker:
    def __init__(self, queue: InferenceQueue, settings: JokeSettings) -> None:
        self._punster = Punster(queue, settings)
        self._infiller = Infiller(queue, settings)

    async def make(self, request: JokeRequest, gate: Gate) -> Joke | Declined:
        """A joke to copy implies `infill`, the only method that can use one."""
        infill = request.method == "infill" or request.like
        return await (self._infiller if infill else self._punster).make(request, gate)

    async def warm_up(self) -> None:
        """Loads what the default method needs. The paper's models wait until they are asked for."""
        await self._punster.warm_up()
