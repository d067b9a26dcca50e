"""Ghazouani's (2026) experiment: the ECI of a small CNN, and whether it knows what is new to it."""

from measures.checks import require

require("torch", "torch")

from .data import download_mnist  # noqa: E402
from .experiment import run_eci  # noqa: E402
from .result import EciResult  # noqa: E402

__all__ = ["EciResult", "download_mnist", "run_eci"]
