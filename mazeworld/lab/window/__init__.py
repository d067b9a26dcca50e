"""The pygame window. State (`session`), input (`controls`) and drawing (`screen`) are separate."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
