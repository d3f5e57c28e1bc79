"""Changes to messages already sent, which are worth a try but never worth failing for."""

import asyncio
import logging

from core.chat import views
from core.chat.ports import DeliveryError, Outlet
from core.chat.values import Address, Platform
from core.store.file import StoreError
from core.store.replies import Replies

log = logging.getLogger(__name__)

# Telegram allows a group 20 messages a minute, and edits count.
REDRAW_SECONDS = 3.0


class Outlets(dict[Platform, Outlet]):
    """The running platforms."""

    def __init__(self, replies: Replies) -> None:
        super().__init__()
        self._replies = replies
        self._stale: set[int] = set()
        self._redrawing: dict[int, asyncio.Task[None]] = {}

    def redraw_soon(self, reply: int) -> None:
        """Brings a reply's tallies up to date: at once, and then once for a flurry of votes."""
        self._stale.add(reply)
        if reply not in self._redrawing:
            self._redrawing[reply] = asyncio.create_task(self._redraw(reply))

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

    async def _redraw(self, reply_id: int) -> None:
        try:
            while reply_id in self._stale:
                self._stale.remove(reply_id)
                reply = await self._replies.get(reply_id)
                if reply and reply.address and (outlet := self.get(reply.place.platform)):
                    await outlet.redraw(reply.address, views.buttons(reply))
                    await asyncio.sleep(REDRAW_SECONDS)
        except (DeliveryError, StoreError) as error:
            log.info("Could not update a tally: %s", error)
        finally:
            self._stale.discard(reply_id)
            del self._redrawing[reply_id]
