"""Envs that keep their transitions to themselves: walking in them, and estimating their truth."""

import copy

import gymnasium
import numpy as np

import measures

from ...worlds.foreign import Coding, env_name
from ...worlds.truth import Truth, check_size
from ..our_agents import agents

_BLOCK = 4096


class LiveWalker:
    """Steps a copy of the env itself, where `agents.walk.Walker` would read tables."""

    state = agents.history.NOTHING
    observation: int

    def __init__(self, env: gymnasium.Env, rng: np.random.Generator) -> None:
        self._env, self._coding = copy.deepcopy(env), Coding(env)
        self._begin(int(rng.integers(2**31)))

    def walk(
        self,
        proposals: np.ndarray,
        planner: "agents.planning.Planner | None" = None,
        learning: bool = True,
    ) -> tuple[np.ndarray, np.ndarray]:
        trail, rewards = np.empty((len(proposals), 5), dtype=np.int64), np.empty(len(proposals))
        for t, action in enumerate(proposals.tolist()):
            if planner is not None:
                action = agents.planning.choose(planner, self.observation, action)
            seen, reward, *ended, _ = self._env.step(self._coding.action_of(action))
            seen, ending = self._coding.observation_code(seen), agents.history.ending_of(*ended)
            trail[t], rewards[t] = (self.observation, action, seen, ending, self.state), reward
            if planner is not None:
                agents.planning.follow(planner, action, rewards[t], seen, ending, learning)
            self.observation = seen
            if ending:
                self._begin(None)
        return trail, rewards

    def _begin(self, seed: int | None) -> None:
        self.observation = self._coding.observation_code(self._env.reset(seed=seed)[0])


def sampled_truth(env: gymnasium.Env, memory: int, horizon: int, samples: int) -> Truth:
    """The frequencies that a random walk sees, so states weigh as much as it visits them.

    The walk is the same for every run. Its two halves are counted apart: a context is kept if both
    saw all its plans, and half the distance between them estimates the error of their mean.
    """
    coding = Coding(env)
    check_size(coding.sensors, coding.actions, memory, horizon, 1)
    spec = agents.Spec(coding.sensors, coding.actions, memory, horizon)
    # No whole-number seed gives this stream, so no run can replay the walk that it is judged by.
    policy_rng, env_rng = np.random.default_rng([1, 1, 1, 1, 1]).spawn(2)
    policy, walker = agents.RandomWalk(spec, policy_rng), LiveWalker(env, env_rng)
    halves = [agents.Learner(agents.Counts(spec), policy) for _ in range(2)]
    codes = np.empty(0, dtype=np.int64)
    for half in halves:
        watch = half.predictor.watch(codes[:0])
        for done in range(0, samples // 2, _BLOCK):
            trail, _ = walker.walk(policy.propose(min(_BLOCK, samples // 2 - done)))
            examples = half.history.examples(trail)
            whole = examples[:, agents.history.DEPTH] == memory
            codes = np.union1d(codes, examples[whole, agents.history.CONTEXT])
            check_size(coding.sensors, coding.actions, memory, horizon, len(codes))
            half.predictor.learn(examples, watch)

    counters = [half.predictor for half in halves if isinstance(half.predictor, agents.Counts)]
    totals = np.array([counter.totals(codes) for counter in counters])
    kept = totals.all(axis=(0, 2))
    if not kept.any():
        raise ValueError(
            f"{samples:,} steps of {env_name(env)} tried every plan in no context; "
            "raise the samples, or lower the memory or the horizon"
        )
    tables = np.array([counter.table(codes[kept]) for counter in counters])
    table = np.average(
        tables, axis=0, weights=np.broadcast_to(totals[:, kept, :, None], tables.shape)
    )
    between = measures.crystallized(tables[0], tables[1], coding.sensors)
    error = (between.pm_max - between.pm) / 2
    return Truth(
        coding.sensors, coding.actions, memory, horizon, codes[kept], table, samples, error
    )
