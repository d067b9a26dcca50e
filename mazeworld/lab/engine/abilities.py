"""What an agent can do, as its methods tell."""

from typing import Any


def can(agent: Any, method: str) -> bool:
    return callable(getattr(agent, method, None))


def follows_walks(agent: Any) -> bool:
    return can(agent, "observe") and can(agent, "forecast")


def lives_in_blocks(agent: Any) -> bool:
    """Whether it acts, learns and names its changes many steps at a time, as a `Learner` does."""
    return can(agent, "walk_block")


def keeps_tables(agent: Any) -> bool:
    """Whether it is built as ours are: for one `spec` and `coding`, and able to give a `blank`."""
    return can(agent, "blank") and (can(agent, "learn_block") or can(agent, "option_names"))


def missing_methods(agent: Any) -> list[str]:
    """What an object lacks to be an agent."""
    missing = [method for method in ("act", "learn") if not can(agent, method)]
    if can(agent, "predict") or follows_walks(agent):
        return missing
    pair = [method for method in ("observe", "forecast") if not can(agent, method)]
    return missing + (pair if len(pair) == 1 else ["predict"])
