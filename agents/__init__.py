"""Learning agents: what they predict, and how they choose their actions."""

from pkgutil import extend_path

from . import catalog as catalog
from . import history as history
from . import keys as keys
from . import predictors as predictors
from . import questions as questions
from . import trajectory as trajectory
from . import walk as walk
from .catalog import load, make, save
from .cid import Cid
from .clones import Clones
from .counts import Backoff, Counts
from .curiosity import Curious
from .interface import Agent, SequenceAgent, Spec, Step
from .interface import has_fixed_spec as has_fixed_spec
from .interface import has_method as has_method
from .interface import is_sequence_agent as is_sequence_agent
from .interface import learns_in_blocks as learns_in_blocks
from .interface import missing_methods as missing_methods
from .interface import reports_changes as reports_changes
from .learner import Learner
from .mapper import Mapper
from .policies import RandomWalk, Script
from .predictors import Noise, Oracle, Persistence, Uniform
from .qlearning import QLearning
from .questions import Changes as Changes
from .questions import Questions as Questions
from .trajectory import Trajectory as Trajectory
from .walk import TableWalker as TableWalker
from .walk import Walker as Walker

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
