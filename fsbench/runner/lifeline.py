"""What a worker process does first. It imports nothing slow, so that it takes effect at once."""

import logging
import os
import signal
import threading
import time


def attach_to(parent: int) -> None:
    # The command decides what Ctrl-C means, and standard output holds its results alone.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    # The command has given each dataset's warnings already.
    logging.getLogger("fsbench.data").setLevel(logging.ERROR)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
