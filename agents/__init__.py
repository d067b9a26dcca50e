"""Learning agents: what they predict, and how they choose their actions."""

# The names that are imported but not in `__all__` are for the lab.
# ruff: noqa: F401

from pkgutil import extend_path

from . import catalog, contexts, learner, reckoner, trajectory
from .catalog import load, make, save
from .cid import Cid
from .clones import Clones
from .contexts import Changes, Questions
from .counts import Backoff, Counts
from .curiosity import Curious
from .hmm import Hmm
from .interface import (
    Agent,
    SequenceAgent,
    Spec,
    Step,
    has_fixed_spec,
    has_method,
    is_sequence_agent,
    learns_in_blocks,
    missing_methods,
    reports_changes,
)
from .learner import Learner, Noise, Oracle, Persistence, RandomWalk, Script, Uniform
from .mapper import Mapper
from .reckoner import Reckoner
from .trajectory import TableWalker, Trajectory, Walker
from .values import QLearning

__all__ = [
    "Agent",
    "Backoff",
    "Cid",
    "Clones",
    "Counts",
    "Curious",
    "Hmm",
    "Learner",
    "Mapper",
    "Noise",
    "Oracle",
    "Persistence",
    "QLearning",
    "RandomWalk",
    "Reckoner",
    "Script",
    "SequenceAgent",
    "Spec",
    "Step",
    "Uniform",
    "load",
    "make",
    "save",
]

# Python prefers this package to a project's own `agents/` folder that has no `__init__.py`.
# This keeps the modules in that folder importable.
__path__ = extend_path(__path__, __name__)
