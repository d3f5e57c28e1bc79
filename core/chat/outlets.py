"""Changes to messages already sent, which are worth a try but never worth failing for."""

import asyncio
import logging

from core.chat import views
from core.chat.ports import DeliveryError, Outlet
from core.chat.values import Address, Place, Platform
from core.store.file import StoreError
from core.store.replies import Replies

log = logging.getLogger(__name__)

REDRAW_SECONDS = 3.0
# Telegram allows a group 20 messages a minute, and edits count. There a chat's replies take turns,
# this many times more slowly.
TELEGRAM_SLOWER = 3


class Outlets(dict[Platform, Outlet]):
    """The running platforms."""

    def __init__(self, replies: Replies) -> None:
        super().__init__()
        self._replies = replies
        self._stale: dict[str | int, dict[int, None]] = {}  # replies in order, by chat or alone
        self._redrawing: dict[str | int, asyncio.Task[None]] = {}

    def redraw_soon(self, place: Place, reply: int) -> None:
        """Brings a reply's tallies up to date: at once, and then once for a flurry of votes."""
        shared = place.platform == "telegram"
        lane = place.community if shared else reply
        self._stale.setdefault(lane, {})[reply] = None
        if lane not in self._redrawing:
            pause = REDRAW_SECONDS * (TELEGRAM_SLOWER if shared else 1)
            self._redrawing[lane] = asyncio.create_task(self._redraw(lane, pause))

    async def delete(self, address: Address) -> bool:
        try:
            if outlet := self.get(address.platform):
                await outlet.delete(address)
        except DeliveryError as error:
            log.info("Could not delete a message: %s", error)
            return False
        return True

    async def close(self) -> None:
        tasks = list(self._redrawing.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _redraw(self, lane: str | int, pause: float) -> None:
        stale = self._stale[lane]
        try:
            while stale:
                reply_id = next(iter(stale))
                del stale[reply_id]
                try:
                    reply = await self._replies.get(reply_id)
                    if reply and reply.address and (outlet := self.get(reply.place.platform)):
                        await outlet.redraw(reply.address, views.buttons(reply))
                except (DeliveryError, StoreError) as error:
                    log.info("Could not update a tally: %s", error)
                await asyncio.sleep(pause)
        finally:
            del self._stale[lane], self._redrawing[lane]
