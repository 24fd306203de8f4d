import asyncio
import signal
from collections.abc import Callable


def on_interrupt(handler: Callable[[], object]) -> None:
    """Calls the handler in the event loop on Ctrl+C or a request to end."""
    loop = asyncio.get_running_loop()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(handler))
