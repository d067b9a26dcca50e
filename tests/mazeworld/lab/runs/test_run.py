import copy
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.signal import savgol_filter

from mazeworld import Maze, lab, load_maze
from tests import plain

depths = st.sampled_from([(0, 1), (1, 1), (0, 2), (1, 2)])
scripts = st.lists(st.integers(0, 2), min_size=20, max_size=60)
LEARNERS = [
    "count",
    "backoff:forget=0.1",
    "curious",
    "qlearning",
    plain.TellingCounter,
    plain.Counter,
]


def assert_same_curves(one, other):
    for name, values in one.columns().items():
        np.testing.assert_array_equal(values, getattr(other, name), err_msg=name)


@pytest.mark.slow
@given(plain.mazes(), scripts, depths)
def test_the_online_value_is_the_value_from_scratch_at_every_step(maze, actions, depth):
    contexts, truth = plain.truth(maze, *depth)
    wanted = [plain.scores(t, truth) for t in plain.counted(maze, actions, contexts, *depth)]
    result = lab.run(maze, actions=actions, memory=depth[0], horizon=depth[1])
    found = np.column_stack([result.pm, result.pc, result.pc_star])
    np.testing.assert_allclose(found, wanted, atol=1e-9)


@pytest.mark.slow
@given(
    plain.mazes(),
    depths,
    st.sampled_from(["backoff", "count:memory=0", "count:prior=0.5,forget=0.2"]),
)
def test_every_predictor_reports_all_its_changes(maze, depth, agent):
    truth = plain.truth(maze, *depth)[1]
    run = lab.Run(maze, agent, memory=depth[0], horizon=depth[1])
    for _ in range(30):
        run.advance()
        wanted = plain.scores(run.predictions()[0].reshape(truth.shape), truth)
        assert (run.score.pm, run.score.pc, run.score.pc_star) == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("agent", LEARNERS)
@pytest.mark.parametrize("every", [1, 7])
def test_one_step_at_a_time_gives_the_same_numbers(agent, every):
    settings = {"memory": 1, "horizon": 2, "slip": 0.2, "every": every, "half_window": 14}
    stepped, whole = (lab.Run("^./R.", agent, 3, **settings) for _ in range(2))
    for _ in range(45):
        stepped.advance()
        assert stepped.score.pm > 0
    whole.advance(45)
    assert_same_curves(stepped.curves, whole.curves)


def test_blocks_of_any_length_give_the_same_numbers():
    run = lab.Run("x", "curious", 1)
    for steps in (1, 4095, 0, 5000, 904):
        run.advance(steps)
    assert_same_curves(run.curves, lab.run("x", "curious", 10_000, 1))


@given(plain.mazes(), st.integers(0, 100))
def test_a_rotated_maze_scores_the_same(maze, seed):
    row, column, heading = maze.starts[0]
    turned = Maze(np.rot90(maze.grid, -1), [(column, len(maze.grid) - 1 - row, (heading + 1) % 4)])
    assert_same_curves(lab.run(maze, steps=150, seed=seed), lab.run(turned, steps=150, seed=seed))
    assert (
        lab.run([maze, turned], steps=1).final.diversity
        == lab.run([maze] * 2, steps=1).final.diversity
    )


@given(plain.mazes(), st.sampled_from(["count", "backoff", "curious", "noise"]))
def test_measuring_leaves_the_agent_unchanged(maze, agent):
    trained = lab.run("x", agent, 50, memory=1).agent
    before = pickle.dumps(trained)
    run = lab.Run(maze, copy.deepcopy(trained), memory=1)
    run.predictions()
    for part in ("predictor", "policy"):
        kept, asked = getattr(pickle.loads(before), part), getattr(run.agent, part)
        np.testing.assert_equal(asked.knowledge(), kept.knowledge())
        assert asked.rng.random() == kept.rng.random()


def test_a_copy_in_mid_run_continues_identically():
    run = lab.Run("u", "curious", slip=0.1, memory=1)
    run.advance(100)
    copies = [copy.deepcopy(run), pickle.loads(pickle.dumps(run))]
    for each in (run, *copies):
        each.advance(200)
    for each in copies:
        assert_same_curves(each.curves, run.curves)


def test_nothing_is_learnt_while_learning_is_off():
    run = lab.Run("t", "curious")
    run.advance(30)
    before, run.learning = run.score, False
    known = copy.deepcopy(run.agent.policy.knowledge())
    run.advance(500)
    assert run.score == before
    np.testing.assert_equal(run.agent.policy.knowledge(), known)
    run.learning = True
    run.advance(500)
    assert run.score.pm > before.pm


def test_the_agent_is_scored_on_all_mazes_throughout():
    both = lab.run(["line", "x"], actions="JJLJRRJ" * 5, memory=1)
    assert both.step[-1] == 70
    first = lab.run("line", actions="JJLJRRJ" * 5, memory=1)
    elsewhere = lab.run("x", first.agent, 0, memory=1).final
    assert elsewhere.skill > 0
    assert both.pm[35] == pytest.approx(first.final.pm + elsewhere.pm)
    assert both.pc[35] == pytest.approx(both.final.diversity * (first.final.pc + elsewhere.pc))
    # The first step in each maze has no past step, so it makes no example.
    assert both.agent.predictor.knowledge()["counts"][..., -1].sum() == 70 - 2


def test_rewards_add_up():
    assert lab.run("^/R", actions="LLJJLLJLLJ").reward.tolist() == [0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 2]


def test_with_every_only_measured_points_are_fitted():
    dense, sparse = lab.run("x", steps=1003), lab.run("x", steps=1003, every=10)
    assert sparse.step.tolist() == [*range(0, 1001, 10), 1003]
    np.testing.assert_array_equal(sparse.pc, dense.pc[sparse.step])
    wanted = savgol_filter(dense.pc[::10], 11, 2, deriv=1, delta=10)
    np.testing.assert_allclose(sparse.pf[5:-6], wanted[5:-5], atol=1e-12)


def test_the_logarithm():
    found, plain_score = lab.run(steps=99, log=True), lab.run(steps=99)
    np.testing.assert_allclose(found.pc_star, np.log2(np.maximum(plain_score.pc_star, 1)))
    assert found.oracle.pc == math.log2(plain_score.oracle.pc)


def test_noise_earns_pc_but_not_pc_star():
    result = lab.run("x", "noise", 0)
    assert result.final.pc > 0.7 * result.oracle.pc
    assert result.final.pc_star < 0.02 * result.oracle.pc_star


def test_the_seed_fixes_the_run():
    assert_same_curves(lab.run(seed=1, slip=0.3), lab.run(seed=1, slip=0.3))
    assert not np.array_equal(lab.run(seed=1).pm, lab.run(seed=2).pm)


def test_out_saves_the_curves_the_settings_and_the_figure(cli, tmp_path):
    printed = cli("run", "--maze=x", "--steps=300", "--seed=2", "--out", tmp_path, "--json").json
    saved, result = pd.read_csv(tmp_path / "curves.csv"), lab.run("x", steps=300, seed=2)
    for name, values in result.columns().items():
        np.testing.assert_allclose(saved[name], values, atol=1e-9, rtol=1e-9)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record.items() >= printed.items()
    assert (record["format"], record["versions"]["numpy"]) == (3, np.__version__)
    assert Image.open(tmp_path / "figure.png").width > 1000

    before = (tmp_path / "run.json").read_bytes()
    assert cli("run", "--out", tmp_path).refused("already holds", "--overwrite")
    assert (tmp_path / "run.json").read_bytes() == before
    assert cli("run", "--out", tmp_path, "--overwrite", "--steps=5").status == 0
    assert len(pd.read_csv(tmp_path / "curves.csv")) == 6


def test_the_figure_draws_the_tangent_whose_slope_is_pf():
    result = lab.run("u")
    crystallized, fluid = result.figure(dot=300).axes[:2]
    tangent = next(line for line in crystallized.lines if line.get_label().startswith("tangent"))
    (x0, y0), (x1, y1) = tangent.get_xydata()
    assert (x0, x1, (y1 - y0) / (x1 - x0)) == pytest.approx((250, 350, result.pf[300]))
    assert fluid.lines[-1].get_xydata().tolist() == [[300, result.pf[300]]]


def test_the_table_sets_the_oracle_beside_the_agent(cli):
    line = next(x for x in cli("run", "--steps=0").out.splitlines() if x.startswith("Þc*"))
    assert line.split()[-2:] == ["0.00", "17.79"]


def test_a_run_opens_with_its_conclusion_and_explains_a_high_pc(cli):
    out = cli("run").out
    assert out.startswith("Skill 0.995: count has come 99.5% of the way")
    assert "Þc is above the oracle's" in out
    assert "Þc is above" not in cli("run", "--steps=0").out
    assert max(map(len, out.splitlines())) <= 80


def test_a_run_of_no_steps_draws_its_score():
    result = lab.run(steps=0)
    dot = result.figure().axes[0].lines[0]
    assert (dot.get_marker(), [*dot.get_ydata()]) == ("o", [result.final.pc])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--maze=sqare", "square"),
        ("--agent=cont", "did you mean 'count'"),
        ("--agent=count:pryor=1", "prior"),
        ("--agent=count:prior=-1", "prior must be"),
        ("--agent=count:prior", "name=value"),
        ("--agent=count:memory=2", "raise the measurement's memory"),
        ("--agent=missing.py:A", "missing.py"),
        ("--agent=missing.npz", "missing.npz"),
        ("--actions=LRX", "'X' at place 3"),
        ("--actions=013", "action 3"),
        ("--actions=", "at least one action"),
        ("--steps=-1", "steps"),
        ("--steps=many", "--steps"),
        ("--steps=10000000000", "every"),
        ("--slip=1.5", "slip"),
        ("--slip=nan", "slip"),
        ("--memory=-1", "memory"),
        ("--memory=9", "lower the memory"),
        ("--horizon=0", "horizon"),
        ("--every=0", "every"),
        ("--every=100 --half-window=50", "half_window of at least 100"),
        ("--env=Nothing-v0", "Nothing"),
        ("--env=Pendulum-v1", "discrete"),
        ("--env=FrozenLake-v1 --maze=t", "differ"),
        ("--env=FrozenLake-v1 --slip=0.1", "slip is for mazes"),
    ],
)
def test_bad_input_gets_a_short_message(cli, arguments, words):
    assert cli("run", *arguments.split()).refused(words)


def test_what_a_change_puts_into_visited_cells_is_not_counted_as_met():
    changed = lab.run(">....", actions="JJJJLLLLJJLLJJJJLL", changes={18: ">...R"})
    ((met, situations, *_),) = changed.coverage.values()
    maze = load_maze(">...R")
    sights = {plain.sense(maze.grid, pose) for pose in plain.poses(maze)}
    assert situations == len(sights)
    assert 0 < met <= sum(2 not in sight for sight in sights)
