"""The pygame window.

`live` holds the run in a `Session`, which a `Worker` advances on its own thread. The worker
publishes immutable `Scene`s. `screen` lays out the `panels` that draw a scene, and `controls` turns
keys and clicks into jobs for the worker. `toolkit` has the parts that any window needs.

To add:
    a button: enter a `Command` in `Player._commands`, draw a `Button` that names it, and give it
        a hint under [buttons] in help.toml.
    a panel: write a function that begins with `pen.card`, give it a rectangle in `draw_screen`,
        and explain it under [panels] in help.toml. New data goes into `Scene`.
    a mode of the run: keep its state in `Session` and show it through `Scene`, as the oracle sweep
        does.
    a file to save: give `Saver` one more `Choice`.
    a whole view: subclass `App`, as `CidPlayer` does. It can then be shown and recorded.
"""

import os
import tomllib
from pathlib import Path

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")  # Or Windows enlarges a blurred picture.

HELP = tomllib.loads(Path(__file__).with_name("help.toml").read_text(encoding="utf-8"))
