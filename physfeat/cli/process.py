"""The start of the `physfeat` process: settings that only a program, not a library, may change."""

import atexit
import gc
import os
import signal
from types import FrameType

from physfeat.files import discard_drafts

# The shell's status for a command stopped by SIGINT.
INTERRUPTED = 130
# Importing torch and sympy makes a million lasting objects, which collections would only recount.
OBJECTS_BETWEEN_COLLECTIONS = 100_000

_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[K\x1b[?25h"


def start() -> None:
    """Run the command line as a process of its own."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _stop)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from physfeat.cli.app import main

    main()


def _stop(_: int, __: FrameType | None) -> None:
    """Exit at once: imports can swallow a KeyboardInterrupt, and Dask's client logs tracebacks."""
    try:
        discard_drafts()
    except OSError:  # Windows removes a file only once its writer has closed it
        raise KeyboardInterrupt from None
    if os.isatty(2):
        os.write(2, _CLEAR_LINE_AND_SHOW_CURSOR)
    os._exit(INTERRUPTED)
