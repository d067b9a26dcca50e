"""Value iteration on the true tables of a slippery maze with doors, checked by playing it."""

import gymnasium
import numpy as np

EPISODES = 300


def value_iteration(tables):
    """Each action's value in each state, with shape (states, actions)."""
    rewards = tables.rewards.toarray()
    values = np.zeros(len(rewards))
    while True:
        onward = np.column_stack([transition @ values for transition in tables.transitions])
        action_values = rewards + onward
        previous, values = values, action_values.max(axis=1)
        if np.abs(values - previous).max() < 1e-9:
            return action_values


def play(env, policy, seed):
    """The return of one episode."""
    env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        _, reward, terminated, truncated, _ = env.step(policy[env.unwrapped.state])
        total, ended = total + reward, terminated or truncated
    return total


if __name__ == "__main__":
    env = gymnasium.make(
        "mazeworld:MazeWorld-v0", maze="loops:9x13:doors=0.1", slip=0.2, step_reward=-0.01
    )
    tables = env.unwrapped.tables()
    action_values = value_iteration(tables)
    returns = [play(env, action_values.argmax(axis=1), seed) for seed in range(EPISODES)]
    print(env.unwrapped.maze, end="\n\n")
    print(f"Expected return: {tables.start_chances @ action_values.max(axis=1):.3f}")
    error = np.std(returns) / np.sqrt(EPISODES)
    print(f"Mean of {EPISODES} episodes: {np.mean(returns):.3f} (standard error {error:.3f})")
