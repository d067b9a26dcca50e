"""The pygame window.

A `session` holds the run, on the `worker`'s thread, and gives out a `scene` of it. The `screen`
draws scenes, and `controls` turn keys and clicks into jobs for the worker.
"""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")  # Or Windows enlarges a blurred picture.
