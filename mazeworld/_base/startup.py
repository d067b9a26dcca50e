"""Imported first, so that Ctrl-C ends the `mazeworld` command quietly while it is still loading.

Programs that only import mazeworld are left as they are.
"""

import gc
import signal
import sys
from pathlib import Path

# The script or module that Python was asked to run stands just before its arguments.
_program = sys.orig_argv[-len(sys.argv) :][:1]
_is_command = any(Path(word).name in ("mazeworld", "mazeworld.exe") for word in _program)
if _is_command and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
if _is_command:
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
