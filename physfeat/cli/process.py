"""The start of the `physfeat` process: settings that only a program, not a library, may change."""

import atexit
import gc
import os
import signal
from traceback import walk_stack
from types import FrameType

from physfeat.files import write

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


def _stop(_: int, frame: FrameType | None) -> None:
    """Exit at once, since imports and finalisers can swallow a KeyboardInterrupt.

    Only a file that is being written has anything to clean up, and that gets the exception.
    """
    if any(each.f_code is write.__code__ for each, _ in walk_stack(frame)):
        raise KeyboardInterrupt
    if os.isatty(2):
        os.write(2, _CLEAR_LINE_AND_SHOW_CURSOR)
    os._exit(INTERRUPTED)
