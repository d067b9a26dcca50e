"""A hidden Markov model whose transitions depend on the action, fitted by Baum-Welch.

`baum_welch` has the model, its E-step and its M-step. `fitting` grows a model by splitting its
states, and chooses their number on held-out walks. `agent` stores walks, and fits when it is asked.
"""

from .agent import Hmm

__all__ = ["Hmm"]
