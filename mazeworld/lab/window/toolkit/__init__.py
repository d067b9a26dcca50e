"""The parts of any window: text, charts, widgets and the event loop."""
