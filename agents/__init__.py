"""Learning agents: what they predict, and how they choose their actions."""

from pkgutil import extend_path

from . import catalog as catalog
from . import history as history
from . import keys as keys
from . import predictors as predictors
from . import questions as questions
from . import trail as trail
from . import walk as walk
from .catalog import load, make, save
from .cid import Cid
from .clones import Clones
from .counts import Backoff, Counts
from .curiosity import Curious
from .interface import Agent, SequenceAgent, Spec, Step
from .learner import Learner
from .mapper import Mapper
from .policies import RandomWalk, Script
from .predictors import Noise, Oracle, Persistence, Uniform
from .qlearning import QLearning

__all__ = [
    "Agent",
    "Backoff",
    "Cid",
    "Clones",
    "Counts",
    "Curious",
    "Learner",
    "Mapper",
    "Noise",
    "Oracle",
    "Persistence",
    "QLearning",
    "RandomWalk",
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
