"""Small envs whose truth is known in closed form."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Toy(gymnasium.Env):
    """Shows `show(env)` after each step and reset. `time` counts the steps of the episode."""

    def __init__(self, observation_space, show, action_space=None):
        self.observation_space, self.show = observation_space, show
        self.action_space = action_space or spaces.Discrete(2)
        self.taken = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.show(self), {}

    def step(self, action):
        self.time += 1
        self.taken.append(action)
        return self.show(self), 0.0, False, False, {}


def box(*shape):
    return spaces.Box(-np.inf, np.inf, shape)


class Ring(gymnasium.Env):
    """Five states. The second action moves on with chance 0.7, and a whole turn pays and ends."""

    def __init__(self, first_state=0, first_action=0, chance=0.7):
        self.first, self.chance = first_state, chance
        self.observation_space = spaces.Discrete(5, start=first_state)
        self.action_space = spaces.Discrete(2, start=first_action)
        self.initial_state_distrib = [1, 0, 0, 0, 0]
        self.P = {
            first_state + s: {
                first_action: [(1.0, first_state + s, 0, False)],
                first_action + 1: [
                    (0.7, first_state + (s + 1) % 5, s == 4, s == 4),
                    (0.3, first_state + s, 0, False),
                ],
            }
            for s in range(5)
        }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return self.first, {}

    def step(self, action):
        assert self.action_space.start <= action <= self.action_space.start + 1
        self.place += action > self.action_space.start and self.np_random.random() < self.chance
        return self.first + self.place % 5, self.place == 5, self.place == 5, False, {}


class Fuse(gymnasium.Env):
    """Burns out, and shows 1, with chance 0.2 at each step. `cut(env)` says when to truncate."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(1)

    def __init__(self, cut):
        self.cut = cut

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        is_out = self.np_random.random() < 0.2
        return int(is_out), 0.0, is_out, self.cut(self), {}
