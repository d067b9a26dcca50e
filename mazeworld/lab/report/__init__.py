"""Tables, plots and saved folders."""

import os
import sys
from contextlib import suppress


def load_matplotlib() -> None:
    """Call this before importing a module that draws.

    matplotlib fails to import if MPLBACKEND names a backend that is not installed, as it does in a
    program started from another environment's notebook. Our figures need no backend.
    """
    if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
        return
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
