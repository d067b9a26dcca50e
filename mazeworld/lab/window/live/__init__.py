"""The run behind the window, its thread, and its snapshots. Nothing here uses pygame."""
