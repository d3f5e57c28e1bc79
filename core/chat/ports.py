"""What an adapter gives the chat service."""

from typing import Protocol

from core.chat.messages import Buttons, Message
from core.chat.values import Address, Place


class DeliveryError(Exception):
    """The platform did not take a message."""


class Conversation(Protocol):
    """One command or button press, and the ways to answer it. Each may raise DeliveryError."""

    place: Place
    user: int
    whispers: bool  # only the person who asked sees what `tell` sends
    anonymous: bool  # `user` stands for a group or a channel
    mention: str  # what must follow a command here to reach the bot, such as "@name"

    async def is_admin(self) -> bool: ...

    async def acknowledge(self) -> None:
        """Shows that the answer will take a moment."""

    async def publish(self, message: Message) -> Address:
        """Answers for everyone to see."""

    async def tell(self, message: Message) -> None:
        """Answers as privately as the platform allows."""

    async def confirm(self, text: str, buttons: Buttons) -> bool:
        """Answers a vote. Says whether that also redrew the reply's buttons."""


class Outlet(Protocol):
    """What a platform can do outside a conversation. Each may raise DeliveryError."""

    async def redraw(self, address: Address, buttons: Buttons) -> None: ...

    async def delete(self, address: Address) -> None: ...

    async def alert(
        self, place: Place, channel: int | None, message: Message, private: Message
    ) -> None:
        """Reaches a community's moderators, in `channel` if they have chosen one.

        `private` takes the place of `message` where only a moderator can read it.
        """

    def link(self, place: Place, address: Address) -> str:
        """A web address that opens the message, or nothing."""
