"""Keeps work on many pages polite to each site."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0


class Pace:
    """One site's. After a refusal everything waits, and then goes on with half as many tabs."""

    def __init__(self, most: int) -> None:
        self._most, self._busy = most, 0
        self._pause, self._quiet_until = FIRST_PAUSE_SECONDS, 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while (wait := self._quiet_until - time.monotonic()) > 0 or self._busy >= self._most:
            self._freed.clear()
            await (asyncio.sleep(wait) if wait > 0 else self._freed.wait())
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1
            self._freed.set()

    def refused(self) -> None:
        # The tabs that were already on their way are refused too, and count as one.
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
            self._most = max(1, self._most // 2)

    def served(self) -> None:
        self._pause = max(FIRST_PAUSE_SECONDS, 0.95 * self._pause)
