"""What can happen in mid-run: another maze, a changed maze, another agent, another exam."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from mazeworld import lab, load_maze
from tests import plain

OPEN, WALLED = "...../.#.#./.#R#./.###./..^..", "..#../.#.#./.#R#./.###./..^.."
ROOM, PILLARS = "...../...../..^../...../.....", "...../.#.#./..^../.#.#./....."


class Listener(plain.Counter):
    def __init__(self, spec, rng):
        super().__init__(spec, rng)
        self.steps, self.episodes = [], 0

    def learn(self, step):
        super().learn(step)
        self.steps.append(step)

    def begin_episode(self):
        self.episodes += 1


def test_the_agent_keeps_its_pose_and_history_and_is_told_nothing():
    run = lab.Run(OPEN, Listener, memory=1)
    run.advance(3, "LJJ")
    run.change(WALLED)
    assert (run.pose, run.agent.episodes) == ((4, 0, 3), 1)
    run.advance(1, "R")
    earlier, latest = run.agent.steps[-2:]
    assert latest.examples[0][0] == (earlier.observation, 2, latest.observation)
    assert run.oracle == lab.run(WALLED, "oracle", 0, memory=1).final


@pytest.mark.parametrize("before", [">..", ">.D"])
def test_doors_keep_their_clock(before):
    run = lab.Run(before, door_period=2)
    run.advance(2, "LR")
    run.change(">D.")
    ahead = []
    for _ in range(3):
        ahead.append(run.observation[1])
        run.advance(2, "LR")
    assert ahead == [1, 0, 1]


@pytest.mark.parametrize("options", [{}, {"exam": "walks", "questions": 256, "every": 50}])
def test_the_drop_and_the_recovery(options):
    name = "brier_skill" if options else "skill"
    before = lab.run(ROOM, actions="JJLJJLL", steps=400, **options)
    result = lab.run(ROOM, steps=3000, changes={0: ROOM}, **options)
    assert result.changes[0][2:] == (0, None)

    run = lab.Run(ROOM, **options)
    run.advance(400, "JJLJJLL")
    run.change(PILLARS)
    after = lab.run(PILLARS, before.agent, 0, **options).final
    assert run.log.events[0][2:4] == (before.final, after)

    result = lab.run("line", steps=2000, changes={500: "#...#/#...#/#...#/#...#/#.^.#"}, **options)
    (change,), curve = result.changes, getattr(result, name)
    level = curve[result.step == 500][0]
    steps, values = result.measured(name)
    assert change.drop > 0.2
    assert change.recovery == steps[(steps > 500) & (values >= level - change.drop / 2)][0] - 500


@pytest.mark.parametrize(
    ("maze", "words"),
    [("^#./...", "bury the agent"), ("..#^", "cut the agent"), ("^/.", "bury the agent")],
)
@pytest.mark.usefixtures("no_run_figure")
def test_a_refused_change_names_the_step_and_the_cell_and_loses_nothing(cli, tmp_path, maze, words):
    arguments = ["--maze=>../...", "--actions=JLL", "--steps=9", "--out", tmp_path]
    assert cli("run", *arguments, f"--change=3:{maze}").refused("step 3", "(0, 1)", words)
    assert pd.read_csv(tmp_path / "curves.csv").step.tolist() == [0, 1, 2, 3]
    with pytest.raises(lab.ChangeRefused) as refusal:
        lab.run(">../...", actions="JLL", steps=9, changes={3: maze})
    assert refusal.value.result.final == lab.run(">../...", actions="JLL").final


@pytest.mark.parametrize("step", [0, 1, 43])
@pytest.mark.parametrize("option", ["--every=20", "--exam=walks"])
@pytest.mark.usefixtures("no_run_figure")
def test_a_refused_change_keeps_sparse_measurements_too(cli, tmp_path, option, step):
    arguments = ["--maze=square", option, "--questions=64", f"--change={step}:^#/##"]
    assert cli("run", *arguments, "--out", tmp_path).refused("bury the agent")
    assert json.loads((tmp_path / "run.json").read_text())["steps"] == step


@pytest.mark.parametrize("step", [0, 1, 43])
@pytest.mark.parametrize("option", [{"every": 20}, {"exam": "walks"}])
def test_a_run_that_was_cut_short_has_a_figure(option, step):
    with pytest.raises(lab.ChangeRefused) as refusal:
        lab.run("square", changes={step: "^#/##"}, questions=64, **option)
    assert refusal.value.result.figure().axes[0].lines[0].get_xdata()[-1] == step


def test_entering_a_maze_is_measured():
    result = lab.run(["t", "x"], steps=110, every=50)
    assert result.probes[110].pm == lab.run(["t", "x"], steps=110).pm[110]


@pytest.mark.usefixtures("no_run_figure")
def test_changes_on_the_command_line(cli, tmp_path):
    arguments = ["run", f"--maze={OPEN}", "--actions=LR", "--steps=40", f"--change=20:{WALLED}"]
    (change,) = cli(*arguments, "--out", tmp_path, "--json").json["changes"]
    assert (change["step"], change["recovery"]) == (20, None)
    saved = json.loads((tmp_path / "run.json").read_text())
    assert saved["changed_grids"] == [str(load_maze(WALLED))]
    assert "Changes of the maze" in cli(*arguments).out
    assert cli("run", "--change=t").refused("a step and a maze")
    assert cli("run", "--change=5:t", "--change=5:u").refused("twice")
    assert cli("run", "--change=5000:t").refused("past the run's end")
    assert cli("run", "--change=5:sqare").refused("square")
    assert cli("run", "--env=FrozenLake-v1", "--change=5:t").refused("only a maze")


def test_a_script_goes_on_across_changes_and_exams():
    plain_run = lab.run("x", actions="JJLJR", steps=99)
    cut_up = lab.run("x", actions="JJLJR", steps=99, changes={13: "x"}, every=50)
    assert cut_up.final == plain_run.final


def test_each_maze_has_its_own_curve(tmp_path):
    result = lab.run(["square", "line"], "count:forget=0.1", 500)
    first = result.each["square"]
    np.testing.assert_array_equal(
        first.skill[:501], lab.run("square", "count:forget=0.1", 500).skill
    )
    assert first.skill[-1] < first.skill[500]
    np.testing.assert_allclose(first.pm + result.each["line"].pm, result.pm)
    result.save(tmp_path)
    saved = pd.read_csv(tmp_path / "maze_curves.csv")
    np.testing.assert_allclose(saved[saved.maze == "square"].skill, first.skill)


def slopes_from_rest(values):
    padded = np.concatenate([np.full(50, values[0]), values])
    return savgol_filter(padded, 101, 2, deriv=1)[50:-50]


def test_pf_begins_at_step_0_and_no_window_spans_two_agents():
    run = lab.Run("t", "count")
    run.advance(200)
    run.take_on("curious")
    untrained = run.score.pc
    run.advance(200)
    curves = run.curves
    np.testing.assert_allclose(curves.pf[:151], slopes_from_rest(curves.pc[:201]), atol=1e-12)
    second = slopes_from_rest(np.append(untrained, curves.pc[201:]))[1:]
    np.testing.assert_allclose(curves.pf[201:351], second, atol=1e-12)
    assert np.isnan(curves.pf[151:201]).all()
    assert np.isnan(curves.pf[351:]).all()


@pytest.mark.parametrize("maze", ["line", "square"])
def test_the_faster_learner_has_the_higher_peak(maze):
    def peak(agent):
        return np.median([lab.run(maze, agent, 300, s).summary()["peak_pf_star"] for s in range(9)])

    assert peak("curious") > peak("count") > peak("count:prior=5")


def test_the_other_exam_begins_new_curves():
    run = lab.Run("t", questions=64)
    run.advance(150)
    run.sit("walks")
    run.advance(300)
    assert run.curves.step.tolist() == [200, 400, 450]
    assert run.score == lab.run("t", steps=450, exam="walks", questions=64, every=450).final


@given(st.lists(st.integers(1, 400), min_size=1, max_size=12), st.sampled_from([1, 3]))
def test_a_bounded_record_keeps_true_points(blocks, every):
    bounded, full = lab.Run(capacity=64, every=every), lab.Run(every=every)
    for steps in blocks:
        bounded.advance(steps)
    full.advance(sum(blocks))
    truth, record = dict(zip(full.curves.step, full.curves.pc, strict=True)), bounded.log.recorder
    whole, recent = record.curves(), record.curves(first=bounded.steps - 30 * every)
    assert min(32, len(truth) - 1) <= len(whole.step) <= 64
    assert set(np.diff(recent.step)) <= {every}
    for curves in (whole, recent):
        assert curves.pc.tolist() == [truth[step] for step in curves.step]


def test_a_callback_gets_each_measurement():
    heard = {}
    result = lab.run("t", steps=20, every=5, callback=heard.__setitem__)
    assert list(heard) == [0, 5, 10, 15, 20]
    assert [figures["pc_star"] for figures in heard.values()] == result.pc_star.tolist()
    assert math.isnan(heard[20]["memory_gain"])
    with pytest.raises(ValueError, match="callback is a function"):
        lab.run(callback=3)


def test_the_output_says_which_situations_were_not_met(cli):
    arguments = ["run", "--maze=>......R", "--actions=J", "--steps=9"]
    text = " ".join(cli(*arguments).out.split())
    assert "has met 3 of the" in text
    maze = load_maze(">......R")
    sights = {plain.sense(maze.grid, pose) for pose in plain.poses(maze)}
    (facts,) = cli(*arguments, "--json").json["mazes"]
    assert (facts["situations_met"], facts["situations"]) == (3, len(sights))
