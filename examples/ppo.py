"""Stable-Baselines3's PPO in the T maze. Needs `pip install stable-baselines3`."""

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

STEPS = 16_000


def make_env():
    return gymnasium.make("mazeworld:MazeWorld-v0", maze="t", step_limit=100)


def train(seed):
    # Stable-Baselines3 has its own kind of vector env, which it builds from single ones.
    envs = make_vec_env(make_env, n_envs=16, seed=seed)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=64,
        batch_size=256,
        learning_rate=2e-3,
        gamma=0.9,
        seed=seed,
        device="cpu",
    )
    return model.learn(STEPS)


def evaluate(model, seed):
    """The rewards and steps of 200 episodes with sampled actions, and the fewest steps possible."""
    envs = make_vec_env(make_env, n_envs=20, seed=seed)
    rewards, steps = evaluate_policy(
        model, envs, n_eval_episodes=200, deterministic=False, return_episode_rewards=True
    )
    return np.array(rewards), np.array(steps), envs.get_attr("shortest_solution")[0]


if __name__ == "__main__":
    torch.set_num_threads(1)  # The network is too small to gain from more.
    rewards, steps, shortest = evaluate(train(seed=0), seed=1)
    solved = (rewards == 1) & (steps <= 2 * shortest)
    print(f"Solved in at most twice the shortest solution: {solved.mean():.0%}")
    print(f"Mean steps: {steps.mean():.2f}; the fewest possible: {shortest}")
