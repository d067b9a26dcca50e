"""What the window shows."""

import itertools
from functools import partial

import gymnasium
import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mazeworld import lab, load_maze
from mazeworld._base import palette
from mazeworld.lab.cid.training import CidTraining
from mazeworld.lab.window import HELP
from mazeworld.lab.window.cid import CidPlayer
from mazeworld.lab.window.live.session import CAPACITY, Session
from mazeworld.lab.window.toolkit.widgets import help_paragraphs
from tests import plain
from tests.window_user import SIZES, User

DOORS = "..D.R/.#.#./^.D.."


def test_knowledge_appears_in_unvisited_cells_that_look_the_same():
    user = User("#.#/#.#/#.#/#.#/#.#/#.#/#^#")
    user.press("up", "up", *["left"] * 4, *["right"] * 4)
    known = user.scene.outputs.skills[user.scene.surroundings[:, 1, 0]]
    assert not user.scene.visited[:4].any()
    assert known[1] == known[4] > 0.5 > known[0]


def test_it_says_how_many_situations_were_met_and_marks_the_others():
    maze = load_maze(">......R")
    user = User(maze)
    user.press("up", *["left"] * 4, "left", "left", "up", *["left"] * 4)
    sights = {pose: plain.sense(maze.grid, pose) for pose in plain.poses(maze)}
    met = {sight for pose, sight in sights.items() if pose[1] < 2}
    assert f"{len(met)} of {len({*sights.values()})}" in user.look()
    assert user.scene.unmet.tolist() == [[0, 6], [0, 7]]
    user.push("Door")
    user.click((0, 4))
    assert user.scene.coverage.met == len(met)
    user.push("Forget")
    assert user.scene.coverage.met == 1


@pytest.mark.parametrize("memory", [0, 2])
def test_the_forecast_is_for_the_present_context(memory):
    user, maze = User("x", memory=memory), load_maze("x")
    actions = [0, 2, 2, 1, 1, 2, 2, 0, 0, 2]
    user.press(*(("left", "right", "up")[action] for action in actions))
    poses = itertools.accumulate(
        actions, lambda p, a: plain.move(maze.grid, p, a), initial=maze.starts[0]
    )
    past = [
        x
        for p, a in zip(poses, [*actions, None], strict=True)
        for x in (plain.sense(maze.grid, p), a)
    ]
    contexts, truth = plain.truth(maze, memory)
    row = contexts.index(tuple(past[-2 - 2 * memory : -1]))
    predicted, true = user.scene.outputs.forecast
    np.testing.assert_allclose(true.ravel(), truth[row].ravel())
    counted = [*plain.counted(maze, actions, contexts, memory)][-1][row]
    np.testing.assert_allclose(predicted.ravel(), counted.ravel())


def test_the_cloud_is_the_poses_that_fit_the_walk_since_the_drop():
    user, maze = User("x", exam="walks", questions=64), load_maze("x")
    user.wait(40)
    user.push("Drop")
    fitting, sizes = list(plain.poses(maze)), []
    for action in [2, 0, 2, 2, 1, 2, 2, 1, 2, 2, 0, 2]:
        fitting = [p for p in fitting if plain.sense(maze.grid, p) == user.scene.readings]
        belief = user.scene.belief
        assert {*map(tuple, belief.poses.tolist())} == {*map(tuple, fitting)}
        shares = [np.mean([p[:2] == tuple(cell) for p in fitting]) for cell in belief.cells]
        np.testing.assert_allclose(belief.probabilities, shares)
        sizes.append(len(belief.poses))
        fitting = [plain.move(maze.grid, pose, action) for pose in fitting]
        user.press(("left", "right", "up")[action])
    assert sizes[0] > sizes[-1]


class Diarist:
    """Forecasts from how much of the walk it was shown, and how much it had learnt by then."""

    def __init__(self):
        self.steps, self.observed = [], 0

    def act(self, observation):
        return len(self.steps) % 7 % 3

    def learn(self, step):
        self.steps.append(step)

    def observe(self, state, actions, observations):
        self.observed += len(observations) == 1
        self.state = state or {"learnt": len(self.steps), "walk": []}
        self.state["walk"].append((actions if actions is None else actions[0], *observations[0]))
        self.state["walks"] = len(observations)
        return self.state

    def forecast(self, state, plans):
        return np.full((state["walks"], len(plans), 4, 3), 1 / 3)


def test_the_filter_gets_every_step_and_the_agent_is_shown_its_walk_bit_by_bit():
    conditions = {"slip": 0.1, "sensor_noise": 0.1}
    session = Session([DOORS], Diarist, questions=32, walk_length=8, **conditions)
    agent = session.run.agent
    for steps in [700] + [1] * 100:
        session.advance(steps)
        scene = session.scene()
    seen = [agent.steps[0].observation, *(step.next_observation for step in agent.steps)]
    bayes = lab.BayesFilter(DOORS, **conditions)
    belief = bayes.belief(seen, [step.action for step in agent.steps])
    np.testing.assert_allclose(scene.outputs.forecast.true, bayes.forecast(belief))

    session.advance(1)
    session.scene()
    lived = [(step.action, *step.next_observation) for step in agent.steps]
    assert agent.state["walk"][-256:] == lived[-256:]
    assert agent.state["learnt"] >= len(lived) - 33
    assert agent.observed < 257 + 10 * 101


def test_a_misread_sensor_shows_what_it_read():
    user, maze, errors = User("x", sensor_noise=0.3), load_maze("x"), 0
    for _ in range(12):
        user.press("n")
        true, read = plain.sense(maze.grid, user.scene.pose), user.run.observation
        wrong = {n: read[n] for n in range(4) if read[n] != true[n]}
        assert user.scene.misread == wrong
        assert sum("wrongly" in text for text in user.look()) == len(wrong)
        errors += len(wrong)
    assert errors


@pytest.mark.parametrize("turns", range(4))
def test_an_agents_own_map_is_turned_to_lie_like_the_maze(turns):
    maze = load_maze("..R/v#.")

    class Cartographer(plain.Counter):
        def drawn_map(self):
            marked = np.rot90(np.array([[0, 0, 2], [9, 1, -1]]), -turns)
            ((row, column),) = np.argwhere(marked == 9)
            return np.where(marked == 9, 0, marked), (row, column, (2 + turns) % 4)

    user = User(maze, agent=Cartographer)
    cells, pose, _ = user.scene.outputs.drawn_map
    assert (cells.tolist(), pose) == ([[0, 0, 2], [0, 1, -1]], maze.starts[0])
    assert "5 cells" in user.look()


def test_the_walks_curves_start_soon_and_hold_the_numbers_of_run():
    session = Session(["t"], exam="walks", questions=256)
    session.advance(60)
    steps, skills = session.scene().timeline.whole("brier_skill")
    wanted = lab.run("t", steps=60, exam="walks", questions=256, every=1).brier_skill
    assert len({*steps}) >= 8
    np.testing.assert_allclose(skills, wanted[steps])


def test_a_settled_agent_gets_a_flat_line_for_its_fluid_intelligence():
    user = User("x")
    user.wait(5000)
    user.look()
    slopes = user.run.curves.pf[-600:-50]
    chart = user.display.charts[2]
    assert 0 < np.ptp(chart.at(0 * slopes, slopes)[:, 1]) < chart.area.height / 8


def test_a_long_run_is_thinned_but_its_end_is_whole():
    steps = 5 * CAPACITY + 3
    session, whole = Session(["x"]), lab.run("x", steps=steps)
    session.advance(steps)
    timeline = session.scene().timeline
    session.advance(2 * CAPACITY)
    thinned, recent = timeline.record.curves(), timeline.record.curves(steps - 500)
    assert CAPACITY // 2 <= len(thinned.step) <= CAPACITY
    assert set(np.diff(thinned.step)) == {8}
    np.testing.assert_array_equal(thinned.pc, whole.pc[thinned.step])
    np.testing.assert_array_equal(recent.pf[50:], whole.pf[-451:])
    assert timeline.at("pc") == (steps, whole.pc[-1])


class Drawer(plain.Counter):
    def drawn_map(self):
        return np.zeros((3, 4)), None


def test_nothing_is_clipped_or_overlapping():
    plain_user = User("t", "rooms:90x70", questions=64)
    noisy_user = User(DOORS, agent=Drawer, questions=64, slip=0.05, sensor_noise=0.25)
    for user, steps, keys in [
        (plain_user, 0, "k"),
        (plain_user, 400, "kml"),
        (plain_user, 40, "lao"),
        (plain_user, 300_000, "o,,-p"),
        (plain_user, 0, "=" * 11 + "p]]]"),
        (plain_user, 0, "e"),
        (noisy_user, 9, ""),
        (noisy_user, 30, "e"),
        (noisy_user, 30, "t"),
        (plain_user, 0, "et"),
    ]:
        user.wait(steps)
        user.press(*keys)
        for size in SIZES:
            user.surface = pygame.Surface(size, depth=32)
            user.assert_tidy()
            user.ui.notice = None


@pytest.mark.parametrize(("exam", "details"), [("table", True), ("walks", True), ("table", False)])
def test_the_help_explains_the_panel_under_the_mouse_without_hiding_it(exam, details):
    user = User(agent=Drawer, exam=exam, questions=64, details=details)
    before = user.ui.pen.texts
    user.push("Help")
    for title, card in user.ui.pen.cards:
        user.post(pygame.MOUSEMOTION, pos=card.center)
        user.assert_tidy()
        assert user.reads(" ".join(help_paragraphs(title)))
        assert all(entry in user.ui.pen.texts for entry in before if card.contains(entry[1]))


def test_every_hint_and_list_fits():
    user = User()
    for name, spot in list(user.ui.spots.items()):
        user.post(pygame.MOUSEMOTION, pos=spot.rect.center)
        assert spot.hint in user.look()
        if name in ("agents", "mazes", "saves", *HELP["options"]):
            user.drag(spot.rect.center)
            user.assert_tidy()
            user.press("escape")
            user.look()


@settings(max_examples=12)
@given(
    st.lists(
        st.sampled_from(
            [*"pnlfmAokdet123zx[],.u", "up", "left", 1, 7, 200, (0, 2), (2, 2), (3, 1)]
        ),
        min_size=8,
        max_size=20,
    ),
    st.integers(0, 1),
    st.sampled_from([1, 30]),
)
def test_any_order_of_controls_draws(moves, memory, every):
    user = User("t", memory=memory, every=every, questions=32)
    user.session.agents[1:] = ["curious", "oracle"]
    for move in moves:
        if isinstance(move, tuple):
            user.click(move, button=1 + len(moves) % 3)
        elif isinstance(move, int):
            user.wait(move)
        else:
            user.press(move)
        user.assert_tidy()
    assert not user.worker.fault


@pytest.mark.parametrize("universe", ["grumpy", "grumpy:0", "parity", "bars", "maze:x"])
def test_watching_cid_changes_nothing_that_he_learns(universe):
    player = CidPlayer(partial(CidTraining, universe=universe, looks=900), 2)
    user, unwatched = User(player=player), CidTraining(universe, looks=900)
    for size in SIZES:
        player.tick(0.3)
        user.surface = pygame.Surface(size, depth=32)
        user.assert_tidy()
    user.push("Help")
    user.assert_tidy()
    assert user.reads("Boltzmann machine")
    user.push("One day")
    for _ in range(3):
        unwatched.advance()
    np.testing.assert_array_equal(player.training.history["kl"], unwatched.history["kl"])
    user.press("f")
    assert (player.training.day, player.is_training) == (0, True)


def test_the_picture_shows_each_cell_and_the_agent_where_they_are():
    env = gymnasium.make("mazeworld:MazeWorld-v0", maze=">..#/#.R.", render_mode="rgb_array")
    env.reset()
    env.step(2)
    centres = env.render()[16::32, 16::32][1:-1, 1:-1].astype(int)
    colors = {"#": palette.WALL, ".": palette.PAPER, "R": palette.YELLOW, "A": palette.RED}
    wanted = [[pygame.Color(colors[symbol])[:3] for symbol in row] for row in (".A.#", "#.R.")]
    np.testing.assert_allclose(centres, wanted, atol=6)
