import itertools
import math
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pandas as pd
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mazeworld import lab, load_maze
from mazeworld._base import palette
from mazeworld.lab.cid.training import CidTraining
from mazeworld.lab.window import insight, loop
from mazeworld.lab.window.cid_player import CidPlayer
from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.session import CAPACITY, Session
from tests import plain

SIZES = [(1024, 640), (1280, 800), (1024, 1100), (1900, 640), (1333, 777), (2560, 1440)]


class User:
    def __init__(self, *mazes, **options):
        pygame.display.init()
        self.session = Session(mazes, **options)
        self.player = Player(self.session)
        self.surface = pygame.Surface(SIZES[0], depth=32)
        self.look()

    def look(self):
        self.player.draw(self.surface)
        return [text for text, _ in self.player.screen.pen.texts]

    def post(self, kind, **details):
        self.player.handle(pygame.Event(kind, details))

    def press(self, *names):
        for name in names:
            key = pygame.key.key_code(name.lower())
            typed = name if len(name) == 1 else ""
            self.post(
                pygame.KEYDOWN, key=key, unicode=typed, mod=name.isupper() * pygame.KMOD_SHIFT
            )
            self.post(pygame.KEYUP, key=key)

    def point(self, cell):
        screen = self.player.screen
        return np.add(screen.view.corner(*cell), screen.maze_area.topleft) + screen.view.tile // 2

    def click(self, cell, button=1, to=None):
        self.look()
        self.post(pygame.MOUSEBUTTONDOWN, pos=self.point(cell).tolist(), button=button)
        if to:
            self.post(pygame.MOUSEMOTION, pos=self.point(to).tolist())
        self.post(pygame.MOUSEBUTTONUP, button=button)


def assert_tidy(pen, surface, may_shorten=False):
    texts = [(text, rect) for text, rect in pen.texts if text]
    for text, rect in texts:
        assert surface.get_rect().contains(rect), text
        assert may_shorten or not text.endswith("…"), text
    for (one, first), (other, second) in itertools.combinations(texts, 2):
        assert not first.inflate(0, -2).colliderect(second.inflate(0, -2)), (one, other)


def test_driving_gives_the_numbers_of_the_script():
    user = User("x")
    user.press("left", "up", "space", "right", "up", "up")
    assert not user.session.exploring
    assert user.session.run.score == lab.run("x", actions="LJJRJJ").final


def test_exploring_gives_the_numbers_of_run():
    user = User("u", seed=4, speed=100)
    for _ in range(150):
        user.player.tick(1 / 50)
    user.press("p")
    steps = user.session.run.steps
    user.player.tick(1)
    user.press("n")
    assert 150 < steps + 1 == user.session.run.steps <= 301
    np.testing.assert_array_equal(
        user.session.curves().pf, lab.run("u", steps=steps + 1, seed=4).pf
    )


def test_speed_and_window_stop_at_their_ends():
    user = User()
    user.press(*"-" * 9, *"[" * 9)
    assert (user.session.speed, user.session.half_window) == (1, 5)
    user.press(*"=" * 15, *"]" * 9)
    assert (user.session.speed, user.session.half_window) == (math.inf, 500)
    user.player.tick(0.01)
    assert user.session.run.steps > 0


def test_learning_forgetting_and_changing_the_maze_and_the_agent():
    user = User("t", agent="count:prior=0.1")
    run = user.session.run
    user.press("l", "up", "left", "l")
    assert run.score.skill == 0
    run.advance(500)
    user.press("m")
    assert (user.session.maze.name, run.score.skill > 0.5) == ("line", True)
    run.advance(5)
    assert "line" in user.look()[-3:]
    user.press("M", "f")
    assert (user.session.maze.name, run.score.skill, run.label) == ("t", 0, "count:prior=0.1")
    user.press("A")
    assert (run.label, run.score.skill) == ("oracle", 1)


def test_a_saved_agent_and_a_users_agent_can_forget(tmp_path):
    lab.run(steps=300).save(tmp_path)
    mine = plain.Counter(lab.Run().spec, np.random.default_rng(0))
    for agent in (tmp_path / "agent.npz", mine):
        user = User(agent=agent)
        user.session.run.advance(50)
        assert user.session.run.score.skill > 0.1
        user.press("f")
        assert user.session.run.score.skill == 0


def test_the_dot_moves_back_through_time():
    user = User("x")
    user.session.run.advance(900)
    user.look()
    chart = user.player.screen.charts[2]
    user.post(pygame.MOUSEBUTTONDOWN, pos=chart.at(300, 5)[0].round().tolist(), button=1)
    assert user.session.dot == pytest.approx(300, abs=4)
    user.press(",", ",", ".")
    assert f"{lab.run('x', steps=900).pf[user.session.dot]:z.3f}" in user.look()
    user.press("end")
    assert user.session.dot is None


def test_the_sweep_ends_on_the_truth_and_teaches_nothing():
    user = User("t")
    user.press("up", "o")
    pose, score, tried = lab.Run("t").place.maze.starts[0], user.session.run.score, set()
    while sweep := user.session.sweep:
        tried.add((user.session.pose, sweep.action))
        tally = sweep.tally()
        user.press("n")
    assert len(tried) == 3 * len(plain.poses(load_maze("t")))
    np.testing.assert_allclose(tally.table, plain.truth(load_maze("t"))[1])
    assert (user.session.run.score, user.session.pose) == (score, pose._replace(row=3))


def test_edits_change_the_truth_at_once():
    user = User("square")
    user.click((1, 1), to=(1, 3))
    user.click((3, 3), button=3)
    user.click((0, 0))
    user.click((3, 1), button=2)
    user.click((3, 1), button=2)
    edited = load_maze(".####/#####/#...#/#>.R#/#####")
    assert (user.session.maze, user.session.pose) == (edited, (3, 1, 1))
    np.testing.assert_allclose(
        user.session.run.board.papers[0].truth.ravel(), plain.truth(edited)[1].ravel()
    )
    user.press(*"u" * 7)
    assert user.session.maze == load_maze("square")


@pytest.mark.parametrize(("cell", "words"), [((2, 2), "bury"), ((3, 2), "bury"), ((4, 2), "start")])
def test_an_edit_that_would_bury_the_agent_is_refused_on_screen(cell, words):
    user = User("t")
    user.press("up", "up")
    user.click(cell)
    assert user.session.maze == load_maze("t")
    assert any(words in text and text.endswith(".") for text in user.look())


def test_saving_never_overwrites(tmp_path):
    user = User("u", folder=tmp_path / "new")
    user.session.run.advance(120)
    user.click((1, 1))
    user.press("w", "s", "c", "u", "w")
    folder = tmp_path / "new"
    assert load_maze(folder / "maze-1.txt").grid[1, 1] == 0
    assert load_maze(folder / "maze-2.txt") == load_maze("u")
    assert Image.open(folder / "screenshot-1.png").size == SIZES[0]
    np.testing.assert_allclose(pd.read_csv(folder / "curves-1.csv").pc, lab.run("u", steps=120).pc)
    user.session.folder = folder / "maze-1.txt"
    user.press("s")
    assert user.session.message.startswith("Could not save")


def test_knowledge_appears_in_unvisited_cells_that_look_the_same():
    user = User("#.#/#.#/#.#/#.#/#.#/#.#/#^#")
    user.press("up", "up", *["left"] * 4, *["right"] * 4)
    known = insight.knowledge(user.session)[user.session.surroundings[:, 1]]
    assert not user.session.visited[:4].any()
    assert known[1] == known[4] > 0.5 > known[0]


@pytest.mark.parametrize("memory", [0, 2])
def test_the_forecast_is_for_the_present_context(memory):
    user, maze = User("x", memory=memory), load_maze("x")
    actions = [0, 2, 2, 1, 1, 2, 2, 0, 0, 2]
    for action in actions:
        user.session.drive(action)
    poses = list(
        itertools.accumulate(
            actions, lambda p, a: plain.move(maze.grid, p, a), initial=maze.starts[0]
        )
    )
    past = [
        x
        for p, a in zip(poses, [*actions, None], strict=True)
        for x in (plain.sense(maze.grid, p), a)
    ]
    contexts, truth = plain.truth(maze, memory)
    row = contexts.index(tuple(past[-2 - 2 * memory : -1]))
    forecast = insight.forecast(user.session)
    np.testing.assert_allclose(forecast.true, truth[row])
    np.testing.assert_allclose(
        forecast.predicted, [*plain.counted(maze, actions, contexts, memory)][-1][row]
    )


def test_a_long_run_is_thinned_but_its_end_is_whole():
    steps = 5 * CAPACITY + 3
    session, whole = Session(["x"]), lab.run("x", steps=steps)
    session.run.advance(steps)
    thinned, recent = session.curves(), session.curves(steps - 500)
    assert CAPACITY // 2 <= len(thinned.step) <= CAPACITY
    assert set(np.diff(thinned.step)) == {8}
    np.testing.assert_array_equal(thinned.pc, whole.pc[thinned.step])
    np.testing.assert_array_equal(recent.pf[50:], whole.pf[-451:])


@pytest.mark.parametrize("size", SIZES)
def test_nothing_is_clipped_or_overlapping(size):
    user = User("t", "rooms:90x70")
    user.surface = pygame.Surface(size, depth=32)
    for steps, keys in [
        (0, "k"),
        (400, "kml"),
        (40, "lao"),
        (300_000, "o,,-p"),
        (0, "=" * 11 + "p]]]"),
    ]:
        user.session.run.advance(steps)
        user.press(*keys)
        for _ in range(2):
            user.look()
            assert_tidy(user.player.screen.pen, user.surface)
            user.session.message = ""


@given(
    st.lists(
        st.sampled_from([*"pnlfmMaAok[],.u", "up", "left", 1, 7, 200, (0, 2), (2, 2), (3, 1)]),
        max_size=25,
    ),
    st.integers(0, 1),
    st.sampled_from([1, 30]),
)
def test_any_order_of_controls_draws(moves, memory, every):
    user = User("t", memory=memory, every=every)
    for move in moves:
        if isinstance(move, tuple):
            user.click(move, button=1 + len(moves) % 3)
        elif isinstance(move, int):
            user.session.run.advance(move)
        else:
            user.press(move)
        user.look()
        assert_tidy(user.player.screen.pen, user.surface)


@pytest.mark.parametrize(
    "event", [pygame.Event(pygame.QUIT), pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE)]
)
def test_the_loop_handles_events_until_asked_to_leave(event):
    user = User()
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_UP, unicode="", mod=0))
    pygame.event.post(event)
    loop.show(user.player)
    assert user.session.pose == (3, 2, 0)


def test_recording(cli, tmp_path):
    path = tmp_path / "film.gif"
    assert cli("play", "--record", path, "--steps=6").status == 0
    assert Image.open(path).n_frames == 7
    assert cli("play", "--record", path).refused("already exists")
    assert cli("play", "--record", tmp_path / "film.mp4").refused(".gif")
    assert cli("cid", "--record", tmp_path / "cid.gif", "--days=3").status == 0
    assert Image.open(tmp_path / "cid.gif").n_frames == 4


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("command", ["play", "cid --watch"])
def test_with_no_display_it_says_what_to_use(command):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    arguments = [sys.executable, "-m", "mazeworld", *command.split()]
    job = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert (job.returncode, job.stdout, job.stderr.count("\n")) == (2, "", 1)
    assert "no display" in job.stderr
    assert "--record" in job.stderr


@pytest.mark.parametrize("universe", ["grumpy", "grumpy:0", "parity", "bars", "maze:x"])
def test_watching_cid_changes_nothing_that_he_learns(universe):
    player, unwatched = (
        CidPlayer(lambda: CidTraining(universe, looks=900), 2),
        CidTraining(universe, looks=900),
    )
    for size in SIZES:
        player.tick(0.3)
        player.draw(surface := pygame.Surface(size, depth=32))
        assert_tidy(player.pen, surface)
    unwatched.advance()
    unwatched.advance()
    np.testing.assert_array_equal(player.training.history["kl"], unwatched.history["kl"])
    player.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_f))
    assert (player.training.day, player.living) == (0, True)


def test_the_picture_shows_each_cell_and_the_agent_where_they_are():
    env = gymnasium.make("mazeworld:MazeWorld-v0", maze=">..#/#.R.", render_mode="rgb_array")
    env.reset()
    env.step(2)
    centres = env.render()[16::32, 16::32][1:-1, 1:-1].astype(int)
    colors = {"#": palette.WALL, ".": palette.PAPER, "R": palette.YELLOW, "A": palette.RED}
    wanted = [[pygame.Color(colors[symbol])[:3] for symbol in row] for row in (".A.#", "#.R.")]
    np.testing.assert_allclose(centres, wanted, atol=6)
