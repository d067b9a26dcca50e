"""An agent that learns online, and is examined as it goes."""
