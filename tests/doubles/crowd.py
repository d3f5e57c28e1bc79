"""People who use the chat service directly, for when thousands of votes are needed."""

import itertools
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from core.chat.messages import Buttons, Message, render
from core.chat.service import ChatService
from core.chat.values import Action, Address, Intent, Order, Place, Press, Reply, SatireOrder

Judge = Callable[[Reply], bool]

_MESSAGES = itertools.count(1)


def noisy(judge: Judge, share: float, rng: random.Random) -> Judge:
    return lambda reply: rng.random() < 0.5 if rng.random() < share else judge(reply)


@dataclass
class _Talk:
    place: Place
    user: int
    heard: Message
    whispers: bool = True
    anonymous: bool = False
    mention: str = ""

    async def is_admin(self) -> bool:
        return True

    async def acknowledge(self) -> None:
        """Nobody is watching."""

    async def publish(self, message: Message) -> Address:
        self.heard = message
        return Address(self.place.platform, self.place.chat, next(_MESSAGES))

    async def tell(self, message: Message) -> None:
        self.heard = message

    async def confirm(self, text: str, buttons: Buttons) -> bool:
        return True


@dataclass(frozen=True)
class Crowd:
    service: ChatService
    place: Place

    async def do(self, intent: Intent, user: int = 1) -> Message:
        talk = _Talk(self.place, user, Message(()))
        await self.service.handle(talk, intent)
        return talk.heard

    async def ask(self, order: Order, user: int = 1) -> Reply:
        heard = await self.do(order, user)
        assert heard.reply, heard
        return heard.reply

    async def vote(self, reply: Reply, user: int, up: bool) -> None:
        await self.do(Press(Action.UP if up else Action.DOWN, reply.id), user)

    async def teach(
        self, headlines: Iterable[str], judge: Judge, voters: Sequence[int] = range(1, 11)
    ) -> None:
        """The voters take turns to ask for a headline and vote on what they get."""
        for voter in voters:
            await self.do(Press(Action.OPTIN), voter)
        for headline, voter in zip(headlines, itertools.cycle(voters)):
            if reply := (await self.do(SatireOrder(headline=headline), voter)).reply:
                await self.vote(reply, voter, judge(reply))

    @staticmethod
    def text(message: Message) -> str:
        return render(message, lambda part: part if isinstance(part, str) else part.text)
