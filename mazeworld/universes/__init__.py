"""Cid's universes: fixed distributions over patterns of bits."""

from .catalog import UniverseSource, load_universe
from .universe import Universe

__all__ = ["Universe", "UniverseSource", "load_universe"]
