"""Ending a command promptly and quietly on Ctrl-C, or on a batch system's SIGTERM.

A library may turn the interrupt into another exception, swallow it, or never return to Python.
Nothing that is stored depends on a clean end, so a command that lingers is cut short.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

SIGNALS = signal.SIGINT, signal.SIGTERM
EXIT_CODE, SECONDS_TO_TIDY_UP = 130, 3
_interrupted = threading.Event()


@contextmanager
def ended_by_ctrl_c() -> Iterator[None]:
    # Python writes each signal's number here at once, even while a library holds the main thread.
    signals, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_cut_short, args=(signals,), daemon=True).start()
    try:
        for number in SIGNALS:
            signal.signal(number, _interrupt)
        yield
    finally:
        for number in SIGNALS:
            signal.signal(number, lambda *_: _exit())
        if _interrupted.is_set():
            _exit()
        signal.set_wakeup_fd(-1)
        writer.close()


def leave_ctrl_c_to_a_debugger() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(*_: object) -> None:
    _interrupted.set()
    sys.unraisablehook = lambda _: None
    threading.excepthook = lambda _: None
    raise KeyboardInterrupt


def _cut_short(signals: socket.socket) -> None:
    with signals:
        while number := signals.recv(1):
            if number[0] in SIGNALS:
                time.sleep(SECONDS_TO_TIDY_UP)
                os._exit(EXIT_CODE)


def _exit() -> None:
    with suppress(OSError, ValueError, RuntimeError):
        sys.stdout.flush()
    os._exit(EXIT_CODE)
