"""Ctrl-C ends a command promptly, even inside compiled code that never looks for it."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from typing import Any

INTERRUPTED = 130

_GRACE_SECONDS = 1.0


@contextlib.contextmanager
def prompt_interrupts() -> Iterator[None]:
    """For the main thread of a process of our own. Python gets a second to notice, and to clean up."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    noticed = threading.Event()
    listener, bell = socket.socketpair()
    bell.setblocking(False)

    def notice(*_: Any) -> None:
        noticed.set()
        if logging := sys.modules.get("logging"):
            logging.disable()  # Dask logs a traceback for each task that is left behind.
        raise KeyboardInterrupt

    def watch() -> None:
        while rung := listener.recv(1):
            if rung[0] == signal.SIGINT and not noticed.wait(_GRACE_SECONDS):
                os._exit(INTERRUPTED)

    signal.signal(signal.SIGINT, notice)
    signal.set_wakeup_fd(bell.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except (KeyboardInterrupt, Exception):
        # A library may turn the interrupt into an error of its own, as compiled modules do on import.
        if noticed.is_set():
            raise SystemExit(INTERRUPTED) from None
        raise
    finally:
        signal.set_wakeup_fd(-1)
        bell.close()
