"""The run behind the window, on its own thread, and the scenes that it gives out. No pygame."""
