"""The controls, by key and by mouse."""

import math

import numpy as np
import pandas as pd
import pygame
import pytest
from PIL import Image

from mazeworld import lab, load_maze
from tests import plain
from tests.window_user import SIZES, User


@pytest.mark.parametrize("by_mouse", [False, True])
def test_driving_gives_the_numbers_of_the_script(by_mouse):
    user = User("x")
    if by_mouse:
        user.push(*"↶↑↑↷↑↑")
    else:
        user.press("left", "up", "space", "right", "up", "up")
    assert not user.worker.exploring
    assert user.run.score == lab.run("x", actions="LJJRJJ").final


def test_exploring_gives_the_numbers_of_run():
    user = User("u", seed=4, speed=100)
    for _ in range(150):
        user.worker.turn(1 / 50)
    user.push("Pause")
    steps = user.run.steps
    user.worker.turn(1)
    user.press("n")
    assert 140 < steps + 1 == user.run.steps <= 301
    np.testing.assert_array_equal(user.run.curves.pf, lab.run("u", steps=steps + 1, seed=4).pf)


def test_speed_and_window_stop_at_their_ends():
    user = User()
    user.press(*"-" * 9, *"[" * 9)
    assert (user.worker.speed, user.display.half_window) == (1, 5)
    user.press(*"=" * 15, *"]" * 9)
    assert (user.worker.speed, user.display.half_window) == (math.inf, 500)
    user.worker.turn(0.01)
    assert user.run.steps > 0


def test_learning_forgetting_and_changing_the_maze_and_the_agent():
    user = User("t", agent="count:prior=0.1")
    run = user.run
    user.press("l", "up", "left", "l")
    assert run.score.skill == 0
    user.wait(500)
    user.press("m")
    assert (user.session.maze.name, run.score.skill > 0.5) == ("line", True)
    user.press("M", "f")
    assert (user.session.maze.name, run.score.skill, run.label) == ("t", 0, "count:prior=0.1")
    user.press("A")
    assert (run.label, run.score.skill) == ("oracle", 1)
    user.choose("agents", "uniform")
    user.choose("mazes", "x")
    assert (run.label, user.session.maze) == ("uniform", load_maze("x"))


class Follower:
    """Has a memory of its own, and so no `predict`."""

    def act(self, observation):
        return 0

    def learn(self, step):
        pass

    def observe(self, state, actions, observations):
        return observations

    def forecast(self, state, plans):
        return np.full((len(state), len(plans), 4, 3), 1 / 3)


def test_an_agent_with_a_memory_brings_the_walks_exam_unless_one_was_chosen():
    user, exams = User(agent=Follower, questions=64), []
    for chooser, label in [
        ("agents", "count"),
        ("agents", "Follower"),
        ("exam", "table"),
        ("agents", "count"),
        ("agents", "Follower"),
    ]:
        user.choose(chooser, label)
        exams.append(user.scene.settings.exam)
    assert exams == ["table", "walks", "table", "table", "table"]


@pytest.mark.usefixtures("no_run_figure")
def test_a_saved_agent_and_a_users_agent_can_forget(tmp_path):
    saved = lab.run(steps=300).agent
    lab.run(steps=300).save(tmp_path)
    mine = plain.Counter(lab.Run().spec, np.random.default_rng(0))
    for agent in (tmp_path / "agent.npz", saved, mine):
        user = User(agent=agent)
        user.wait(50)
        assert user.run.score.skill > 0.1
        user.push("Forget")
        assert user.run.score.skill == 0


def test_the_dot_takes_every_figure_back_through_time():
    user, whole = User("x"), lab.run("x", steps=900)
    user.wait(900)
    user.look()
    user.drag(user.display.charts[3].at(100, 5)[0])
    assert user.display.dot == pytest.approx(100, abs=4)
    user.press(",", ",", ".")
    dot = user.display.dot
    wanted = {f"{whole.pc[dot]:.2f}", f"{whole.pf[dot]:z.3f}", f"{whole.pc_star[dot]:.2f}"}
    assert {*wanted, f"{whole.skill[dot]:.3f}"} <= {*user.look()}
    user.push("Dot to now")
    assert user.display.dot is None


def test_the_sweep_ends_on_the_truth_and_teaches_nothing():
    user = User("t")
    user.press("up", "o")
    pose, score, tried = load_maze("t").starts[0], user.run.score, set()
    while sweep := user.session.sweep:
        tried.add(user.scene.trial[:2])
        tally = sweep.tally()
        user.press("n")
    assert len(tried) == 3 * len(plain.poses(load_maze("t")))
    np.testing.assert_allclose(tally.table, plain.truth(load_maze("t"))[1])
    assert (user.run.score, user.scene.pose) == (score, pose._replace(row=3))


def test_edits_change_the_truth_at_once_and_undo_takes_back_whole_drags():
    user = User("square")
    user.click((1, 1), (1, 2), (1, 3))
    user.click((3, 3), button=3)
    user.click((0, 0))
    user.click((3, 1), button=2)
    user.push("Start")
    user.click((3, 1))
    edited = load_maze(".####/#####/#...#/#>.R#/#####")
    assert (user.scene.maze, user.scene.pose) == (edited, (3, 1, 1))
    truth = user.run.scorer.sets[0].truth
    np.testing.assert_allclose(truth.ravel(), plain.truth(edited)[1].ravel())
    user.push(*["Undo"] * 5)
    assert user.scene.maze == load_maze("square")


def test_an_edit_tells_the_agent_nothing_and_what_it_adds_is_not_yet_met():
    class Listener(plain.Counter):
        episodes = 0

        def begin_episode(self):
            self.episodes += 1

    user = User("....../>.....", agent=Listener)
    user.wait(2000)
    met, pose = user.scene.coverage.met, user.scene.pose
    assert met == user.scene.coverage.situations
    user.push("Reward")
    user.click((0, 5 if pose.column < 3 else 0))
    assert (user.run.agent.episodes, user.scene.pose) == (1, pose)
    assert user.scene.coverage.met == met < user.scene.coverage.situations


def test_a_door_can_be_placed_and_opens_and_shuts_on_screen():
    user = User(">...", door_period=2)
    user.press("k")
    user.push("Door")
    user.click((0, 3))
    assert user.scene.maze == load_maze(">..D")
    colors = []
    for _ in range(4):
        user.look()
        colors.append(tuple(user.surface.get_at(user.point((0, 3)))))
        user.press("left")
    assert colors[0] == colors[1] != colors[2] == colors[3]


@pytest.mark.parametrize(
    ("cell", "words"),
    [((2, 2), "bury"), ((3, 2), "cut the agent off"), ((4, 2), "start"), ((-1, 2), "hatched")],
)
def test_an_edit_that_cannot_be_made_is_refused_on_screen(cell, words):
    user = User("t")
    user.press("up", "up")
    user.click(cell)
    assert user.scene.maze == load_maze("t")
    assert user.ui.notice.is_error
    assert any(words in text and text.endswith(".") for text in user.look())
    user.click((1, 2), button=3)
    assert user.scene.maze != load_maze("t")
    assert not any(words in text and text.endswith(".") for text in user.look())


def test_a_dropped_file_opens_or_says_why_not(tmp_path):
    user = User("t")
    (tmp_path / "mine.txt").write_text(">.R\n.#.\n")
    (tmp_path / "empty.txt").touch()
    for name in ("mine.txt", "empty.txt", "missing.txt"):
        user.post(pygame.DROPFILE, file=str(tmp_path / name))
        assert user.scene.maze == load_maze(">.R/.#.")
        assert user.ui.notice.is_error == (name != "mine.txt")
    user.choose("mazes", "t")
    user.choose("mazes", "mine")
    assert user.scene.maze == load_maze(">.R/.#.")


def test_a_large_maze_can_be_zoomed_and_panned_and_edited_there():
    user = User("rooms:90x70")
    camera = user.display.camera
    assert not camera.shows_all
    user.push("Whole")
    user.look()
    assert camera.shows_all
    point = tuple(user.point((45, 35)).tolist())
    user.post(pygame.MOUSEMOTION, pos=point)
    for _ in range(10):
        user.post(pygame.MOUSEWHEEL, y=1, precise_x=0.0, precise_y=1.0)
        user.look()
    assert camera.view.tile > 10
    assert camera.cell_at(point) == pytest.approx((45, 35), abs=2)
    top, left, *_, tile = camera.view
    user.push("Pan")
    user.drag(point, np.add(point, (3 * tile, -2 * tile)))
    assert camera.view[:2] == (top + 2, left - 3)
    user.drag(user.display.overview.topleft)
    user.look()
    assert camera.view[:2] == (-1, -1)
    user.click((2, 3), button=3)
    assert user.scene.maze.grid[2, 3] == 2
    user.push("Reset")
    user.look()
    assert camera.cell_at(user.point(user.scene.pose[:2]).tolist()) == user.scene.pose[:2]


def test_saving_never_overwrites(tmp_path):
    folder = tmp_path / "new"
    user = User("u", folder=folder)
    user.wait(120)
    user.click((1, 1))
    user.press("w", "s", "c", "u")
    user.choose("saves", "The maze")
    assert load_maze(folder / "maze-1.txt").grid[1, 1] == 0
    assert load_maze(folder / "maze-2.txt") == load_maze("u")
    assert Image.open(folder / "screenshot-1.png").size == SIZES[0]
    np.testing.assert_allclose(pd.read_csv(folder / "curves-1.csv").pc, lab.run("u", steps=120).pc)
    user.player.saver.folder = folder / "maze-1.txt"
    user.press("w")
    assert user.reads("Could not save")
