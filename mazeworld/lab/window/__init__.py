"""The pygame window.

In `live`, a session holds the run on a worker's thread, and gives out scenes of it. The `screen`
draws a scene as `panels`, and `controls` and `commands` turn keys and clicks into jobs.
"""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")  # Or Windows enlarges a blurred picture.
