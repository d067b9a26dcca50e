"""Learning agents: what they predict, and how they choose their actions."""

from pkgutil import extend_path

from . import catalog as catalog
from . import history as history
from . import planning as planning
from . import predictors as predictors
from . import walk as walk
from .catalog import load, make, save
from .cid import Cid
from .counts import Backoff, Counts
from .interface import Agent, Spec, Step
from .learner import Learner
from .policies import Curious, QLearning, RandomWalk, Script
from .predictors import Noise, Oracle, Uniform

__all__ = [
    "Agent",
    "Backoff",
    "Cid",
    "Counts",
    "Curious",
    "Learner",
    "Noise",
    "Oracle",
    "QLearning",
    "RandomWalk",
    "Script",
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
