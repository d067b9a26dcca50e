"""A clone-structured hidden Markov model (George et al. 2021), grown by splitting and merging.

Each distinct observation is a *symbol*. A *clone* is a hidden state that emits one symbol, unless a
sensor errs. Several clones of a symbol tell apart places that look the same. The algorithm is:

1. Store the recent steps as one sequence of actions and symbols (`experience`).
2. Assign a clone to every step. This *path* defines a graph of transition counts. Its score is the
   Bayesian log probability of the data, which penalizes every edge (`graph`).
3. At growing intervals, extend the path over the new steps by one step of hard EM (`em`), and
   search for a better graph within a budget of work (`search`).
4. Each search step proposes more clones. It either splits every clone in two by EM, or rebuilds one
   region from a prefix tree of its visits (`splitting`). Other proposals change which readings are
   explained as sensor noise.
5. It then merges the clones that the data do not tell apart (`merging`), runs hard EM, merges
   again, and keeps the result if the score rose.
6. To predict, refine the counts by soft EM, downweight the edges that are no longer taken, and add
   a phase to each clone if outcomes are periodic (`periodicity`). Then filter each walk, and
   average the clones' predictions under its belief (`forecasting`).
7. To act, alternate between random actions and shortest routes to rarely visited clones (`agent`).
"""

from .agent import Clones

__all__ = ["Clones"]
