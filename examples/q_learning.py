"""Tabular Q-learning in 256 copies of the T maze at once."""

import gymnasium
import numpy as np

ENVS, STEPS = 256, 2_000
LEARNING_RATE, DISCOUNT, EXPLORATION = 0.5, 0.95, 0.3


def make_envs(**arguments):
    # Several places in a maze look alike to the four sensors; the pose tells them apart.
    return gymnasium.make_vec(
        "mazeworld:MazeWorld-v0", num_envs=ENVS, maze="t", observation="pose", **arguments
    )


def train(seed):
    envs, random = make_envs(), np.random.default_rng(seed)
    values = np.zeros((*envs.single_observation_space.nvec, envs.single_action_space.n))
    poses, _ = envs.reset(seed=seed)
    acted = np.ones(ENVS, dtype=bool)
    for _ in range(STEPS):
        tie_breaks = 1e-9 * random.random((ENVS, 3))
        actions = (values[*poses.T] + tie_breaks).argmax(axis=1)
        actions = np.where(
            random.random(ENVS) < EXPLORATION, random.integers(3, size=ENVS), actions
        )
        next_poses, rewards, terminated, truncated, _ = envs.step(actions)

        targets = rewards + DISCOUNT * ~terminated * values[*next_poses.T].max(axis=1)
        learnt = (*poses[acted].T, actions[acted])
        values[learnt] += LEARNING_RATE * (targets[acted] - values[learnt])
        # The step after an episode's end only resets the env, so it must not be learnt.
        poses, acted = next_poses, ~(terminated | truncated)
    return values


def evaluate(values, seed):
    """For one episode from each of many random starts, its steps and the fewest possible."""
    envs = make_envs(start="random")
    poses, _ = envs.reset(seed=seed)
    shortest = envs.shortest_solutions
    steps = np.full(ENVS, np.inf)
    for step in range(1, 2 * shortest.max() + 1):
        poses, _, terminated, _, _ = envs.step(values[*poses.T].argmax(axis=1))
        steps[terminated] = np.minimum(steps[terminated], step)
    return steps, shortest


if __name__ == "__main__":
    steps, shortest = evaluate(train(seed=0), seed=1)
    print(f"Solved in at most twice the shortest solution: {np.mean(steps <= 2 * shortest):.0%}")
    print(f"Mean steps: {steps.mean():.2f}; the fewest possible: {shortest.mean():.2f}")
