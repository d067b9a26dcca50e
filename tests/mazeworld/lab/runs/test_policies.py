import copy

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from mazeworld import lab
from mazeworld.lab.places.place import TabularPlace
from tests import plain
from tests.mazeworld.lab.places.toy_envs import Ring, Toy, box

FEW = {"questions": 200}


@pytest.mark.parametrize("agent", ["count", "qlearning", plain.Counter])
def test_a_policy_in_a_maze_is_the_script_of_its_choices(agent):
    env, script = gymnasium.make("MazeWorld-v0", maze="x", task="explore"), []

    def policy(observation):
        assert env.observation_space.contains(observation)
        return 1 if observation[1] == 1 else 2

    observation, _ = env.reset()
    for _ in range(40):
        script.append(policy(observation))
        observation, *_ = env.step(script[-1])
    steered = lab.run("x", agent, 40, policy=policy, **FEW)
    assert steered.final == lab.run("x", agent, actions=script, **FEW).final


def test_a_policy_sees_and_acts_in_the_envs_own_terms():
    seen = []
    ring = Ring(first_state=10, first_action=5, chance=0.7)
    lab.run(env=ring, steps=60, policy=lambda state: seen.append(state) or 6)
    assert set(seen) == {10, 11, 12, 13, 14}

    space = spaces.Dict(task=spaces.Text(9), x=box(1))
    env = Toy(space, lambda env: {"task": "go", "x": [env.time / 2]}, spaces.MultiDiscrete([9, 3]))
    lab.run(env=env, steps=4, policy=lambda o: (int(2 * o["x"][0]), len(o["task"])), **FEW)
    assert np.array(env.taken[-4:]).tolist() == [[0, 2], [1, 2], [2, 2], [3, 2]]


def test_the_seed_fixes_a_random_policy_and_the_exam_stays_random():
    env = gymnasium.make("Blackjack-v1")

    def policy(_):
        return env.action_space.sample() * np.random.randint(2)  # noqa: NPY002

    runs = [lab.Run(env=env, policy=policy, seed=seed, **FEW) for seed in (0, 0, 1)]
    runs[0].advance(90), runs[1].advance(7), runs[2].advance(90)
    runs[1].advance(83)
    assert runs[0].score == runs[1].score != runs[2].score
    unsteered = lab.Run(env=env, **FEW)
    assert np.array_equal(*(run.scorer.sets[0].truth for run in (runs[0], unsteered)))


def test_a_recurrent_model_starts_each_episode_afresh():
    class Model:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            assert episode_start.tolist() == [state is None]
            return np.array((state or 0) + 1), (state or 0) + 1

    env = Toy(spaces.Discrete(2), lambda env: 0, spaces.Discrete(4))
    lab.run(env=gymnasium.wrappers.TimeLimit(env, 3), steps=8, policy=Model(), **FEW)
    assert env.taken[-8:] == [1, 2, 3, 1, 2, 3, 1, 2]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["PPO", "DQN", "RecurrentPPO"])
def test_stable_baselines_models(kind):
    is_recurrent = kind == "RecurrentPPO"
    library = pytest.importorskip("sb3_contrib" if is_recurrent else "stable_baselines3")
    model = getattr(library, kind)("MlpLstmPolicy" if is_recurrent else "MlpPolicy", "CartPole-v1")
    model.exploration_rate = 0.5
    first, again = (lab.Run(env="CartPole-v1", policy=model, **FEW) for _ in range(2))
    first.advance(100), again.advance(30)
    again = copy.deepcopy(again)
    again.advance(70)
    assert (first.score, first.observation) == (again.score, again.observation)


def test_policies_on_the_command_line(cli, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("jump = lambda o: 2\nwild = lambda o: 7\nbroken = lambda o: o[9]\nthree = 3\n")
    steered = cli("run", "--policy", f"{path}:jump", "--steps=9", "--json").json
    assert steered["pm"] == cli("run", "--actions=J", "--steps=9", "--json").json["pm"]
    assert steered["policy"] == f"{path}:jump"
    for name, words in [
        ("wild", "7 is not an action in Discrete(3)"),
        ("broken", "mine.py, line 3"),
        ("three", "neither"),
        ("absent", "nothing named absent"),
    ]:
        assert cli("run", "--policy", f"{path}:{name}").refused(words)
    assert cli("run", "--policy", "ppo.zip").refused("PPO.load")
    assert cli("run", "--policy", f"{path}:jump", "--actions=J").refused("not both")


@pytest.mark.parametrize("nest", [lambda part: spaces.Tuple([part]), lambda a: spaces.Dict(a=a)])
def test_the_seed_fixes_samples_of_nested_actions(nest):
    def taken(seed):
        env = Toy(spaces.Discrete(2), lambda env: 0, nest(spaces.Discrete(9)))
        lab.run(env=env, steps=20, seed=seed, policy=lambda _: env.action_space.sample(), **FEW)
        return env.taken[-20:]

    assert taken(0) == taken(0) != taken(1)


@pytest.mark.slow
def test_a_model_sees_observations_through_its_normalizer(tmp_path):
    sb3 = pytest.importorskip("stable_baselines3")
    vec = sb3.common.vec_env
    normalizer = vec.VecNormalize(vec.DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]))
    model = sb3.PPO("MlpPolicy", normalizer, n_steps=64, n_epochs=1, seed=0).learn(64)
    model.policy.action_net.weight.data *= 1000  # So that its actions depend on what it sees.

    def path(policy):
        run = lab.Run(env="CartPole-v1", policy=policy, **FEW)
        run.advance(100)
        return run.score, run.observation

    wanted = path(lambda observation: model.predict(normalizer.normalize_obs(observation))[0])
    assert path(model) == wanted != path(lambda observation: model.predict(observation)[0])
    model.save(tmp_path / "ppo.zip")
    with pytest.raises(ValueError, match=r"VecNormalize\.load"):
        path(sb3.PPO.load(tmp_path / "ppo.zip"))
    assert path(sb3.PPO.load(tmp_path / "ppo.zip", env=normalizer)) == wanted


@pytest.mark.slow
def test_a_maskable_model_keeps_to_the_masks():
    contrib = pytest.importorskip("sb3_contrib")
    from sb3_contrib.common.wrappers import ActionMasker

    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    route = {0: 1, 4: 1, 8: 2, 9: 1, 13: 2, 14: 2}
    env = ActionMasker(lake, lambda env: np.arange(4) == route[env.unwrapped.s])
    model = contrib.MaskablePPO("MlpPolicy", env)
    result = lab.run(env=env, policy=model, steps=60)
    assert result.reward[-1] == 10
    assert isinstance(result.places[0], TabularPlace)
    with pytest.raises(Exception, match="ActionMasker"):
        lab.run(env=lake, policy=model, steps=60)
