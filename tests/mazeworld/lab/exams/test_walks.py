"""The walks exam, against a plain dense Bayes filter and the laws that the definition implies."""

import copy
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
from mazeworld import lab, load_maze
from tests import plain

SHORT = {"exam": "walks", "questions": 4096, "walk_length": 32}
DOORS = "..D.R/.#.#./^#D.."


def sat(maze, agent, **options):
    return lab.run(maze, agent, 0, **SHORT | options)


class Reflex:
    """Predicts from the present observation alone."""

    def __init__(self, rows):
        self.rows = rows

    def act(self, observation):
        return 0

    def learn(self, step):
        pass

    def predict(self, context, plan):
        return self.rows[context[-1]][plan[0]]


class Witness(plain.DenseFilter):
    """Keeps what it is shown, and what it answers."""

    def observe(self, beliefs, actions, observations):
        if beliefs is None:
            self.shown, self.answered = [], []
        self.shown.append((actions, observations))
        return super().observe(beliefs, actions, observations)

    def forecast(self, beliefs, plans):
        self.answered.append(super().forecast(beliefs, plans))
        return self.answered[-1]


@pytest.mark.parametrize(
    ("maze", "conditions", "more"),
    [
        ("perfect:7x7:seed=1", {}, {}),
        ("loops:7x9:seed=2", {"slip": 0.2}, {"horizon": 2}),
        ("rooms:5x9:seed=3:room=3", {"slip": 0.1, "sensor_noise": 0.05}, {"memory": 2}),
        (DOORS, {"door_period": 2}, {"walk_length": 50}),
    ],
)
def test_a_plain_filter_has_a_memory_gain_of_one(maze, conditions, more):
    result = sat(maze, plain.DenseFilter(load_maze(maze), **conditions), **conditions, **more)
    assert result.final.memory_gain == pytest.approx(1, abs=1e-9)
    assert result.final.brier_skill == pytest.approx(1, abs=1e-9)
    assert result.gain_along_walks.gain == pytest.approx(1, abs=1e-9)


@settings(max_examples=10)
@given(plain.mazes(4, doors=True), st.sampled_from([0, 0.2]), st.integers(0, 2))
def test_a_sequence_agent_sits_the_table_exam_by_short_walks(maze, slip, memory):
    agent = plain.DenseFilter(maze, slip, door_period=2)
    result = lab.run(maze, agent, 0, exam="table", slip=slip, memory=memory, door_period=2)
    assert result.final.error == pytest.approx(0, abs=1e-9)


def test_the_figures_follow_their_definitions():
    witness = Witness(load_maze("t"))
    sat("t", witness)
    truth = np.concatenate(witness.answered)
    present = [tuple(row) for _, observations in witness.shown for row in observations.tolist()]
    groups = defaultdict(list)
    for observation, rows in zip(present, truth, strict=True):
        groups[observation].append(rows)
    means = {observation: np.mean(rows, axis=0) for observation, rows in groups.items()}
    assert len(truth) == 4096
    fitted = sat("t", Reflex(means)).final
    assert 0 < fitted.memory_gain < 0.03  # These means fit the very questions a little.

    likeliest = {seen: np.eye(3)[rows.argmax(axis=-1)] for seen, rows in means.items()}
    found = sat("t", Reflex(likeliest)).final
    bluffed = np.array([likeliest[seen] for seen in present])
    error = np.square(bluffed - truth).sum()
    assert found.memory_gain == pytest.approx(1 - error / 4096 / fitted.reflex_error)
    assert found.memory_gain < -0.1
    assert found.brier_skill == pytest.approx(1 - error / np.square(1 / 3 - truth).sum())
    pm, pc, pc_star = plain.scores(bluffed, truth)
    assert (found.pm, found.pc, found.pc_star) == pytest.approx(np.divide((pm, pc, pc_star), 4096))
    assert found.pm_max == 12


@pytest.mark.parametrize("agent", agents.catalog.BUILT_IN)
def test_every_built_in_agent_sits_it_and_none_passes_the_ceiling(agent):
    result = lab.run("line", agent, 300, every=150, slip=0.1, **SHORT)
    assert result.memory_gain.max() <= 1
    assert (result.final.memory_gain == 1) == (agent == "oracle")
    if agent not in ("oracle", "clones", "mapper", "reckoner", "hmm"):
        assert result.memory_gain.max() <= 0


def test_a_longer_context_gains_from_the_past():
    short, long = (lab.run("t", "backoff", 5000, memory=m, every=5000, **SHORT) for m in (1, 3))
    assert 0.2 < short.final.memory_gain < long.final.memory_gain < 0.9


def test_walks_start_anywhere_act_at_random_and_follow_the_seed_alone():
    maze = load_maze("x")
    first, second, other = Witness(maze), Witness(maze), Witness(maze)
    lab.run("x", first, 0, 1, exam="walks", walk_length=2)
    lab.Run("x", second, 1, exam="walks", walk_length=2, every=5).advance(5)
    lab.run("x", other, 0, 2, exam="walks", walk_length=2)
    np.testing.assert_equal(first.shown, second.shown)
    assert not np.array_equal(first.shown[0][1], other.shown[0][1])

    (no_actions, starts), (actions, _) = first.shown
    assert no_actions is None
    assert np.bincount(actions) / 4096 == pytest.approx([1 / 3] * 3, abs=0.03)
    everywhere = np.array([plain.sense(maze.grid, pose) for pose in plain.poses(maze)])
    assert starts.mean(axis=0) == pytest.approx(everywhere.mean(axis=0), abs=0.03)


def test_a_run_takes_about_25_exams_and_its_final_figures_do_not_depend_on_that():
    class Restless(plain.Counter):
        """Draws from the global generator, in its exams too."""

        def act(self, observation):
            return np.random.randint(3)  # noqa: NPY002

        def predict(self, context, plan):
            np.random.random()  # noqa: NPY002
            return super().predict(context, plan)

    default, sparse = (
        lab.run("t", Restless, 200, exam="walks", questions=64, every=every) for every in (None, 77)
    )
    assert default.step.tolist() == list(range(0, 201, 8))
    assert default.final == sparse.final
    assert default.summary()["learning_area"] == sparse.summary()["learning_area"]


def test_there_is_a_gain_in_any_exam_that_needs_memory(cli):
    assert sat("t", "oracle", questions=9).final.memory_gain == 1
    assert "past tells nothing" in cli("run", "--exam=walks", "--maze=^/#", "--steps=0").out


def test_several_mazes_pool_their_errors():
    trained = lab.run("x", "backoff", 500, memory=1).agent
    both = sat(["t", "x"], copy.deepcopy(trained), memory=1).final
    each = [sat(maze, copy.deepcopy(trained), memory=1).final for maze in ("t", "x")]
    pooled = 1 - sum(s.error for s in each) / sum(s.reflex_error for s in each)
    assert both.memory_gain == pytest.approx(pooled)
    assert both.diversity == lab.run(["t", "x"], steps=0).final.diversity


def test_the_default_exam():
    class Both(plain.DenseFilter):
        def predict(self, context, plan):
            return np.full((4, 3), 1 / 3)

    maze = load_maze("line")
    assert lab.Run(maze, "count").settings.exam == "table"
    assert lab.Run(maze, plain.DenseFilter(maze)).settings.exam == "walks"
    assert lab.run(maze, Both(maze), 0).final.skill == 0
    assert sat(maze, Both(maze)).final.skill == pytest.approx(1)
    assert lab.Run(env="Blackjack-v1", questions=50).settings.exam == "walks"
    assert lab.Run(env="Blackjack-v1", samples=500).settings.exam == "table"


def test_answers_may_be_side_by_side_or_tensors():
    torch = pytest.importorskip("torch")

    class Tensors(plain.DenseFilter):
        def forecast(self, beliefs, plans):
            return torch.tensor(super().forecast(beliefs, plans), requires_grad=True).flatten(2)

    assert sat("t", Tensors(load_maze("t"))).final.memory_gain == pytest.approx(1)


class OurFilter:
    """The public filter as an agent. It raises at a step that cannot have happened."""

    act, learn = Reflex.act, Reflex.learn

    def __init__(self, **where):
        self.filter = lab.BayesFilter(**where)

    def observe(self, beliefs, actions, observations):
        if beliefs is None:
            return [self.filter.start(seen) for seen in observations]
        return list(map(self.filter.update, beliefs, actions, observations))

    def forecast(self, beliefs, plans):
        return [self.filter.forecast(belief) for belief in beliefs]


@pytest.mark.parametrize("where", [{"maze": "t"}, {"env": "FrozenLake-v1"}])
def test_an_agent_that_refuses_impossible_steps_is_scored(where):
    result = lab.run(agent=OurFilter(**where), steps=0, questions=300, **where)
    assert result.final.brier_skill == pytest.approx(1)


class Masked:
    """Counts the real and the padded steps that it is shown, and has no answer for padding."""

    act, learn = Reflex.act, Reflex.learn

    def __init__(self, spec):
        self.row = np.repeat(1 / np.array(spec.sensors), spec.sensors)
        self.real = self.padded = 0

    def observe(self, state, actions, observations, running):
        self.real, self.padded = self.real + running.sum(), self.padded + (~running).sum()
        return running

    def forecast(self, running, plans):
        return np.where(running[:, None, None], np.tile(self.row, (len(plans), 1)), np.nan)


def asked_once(**options):
    """A `Masked` agent that has counted the steps of one exam, and none of the checks."""
    run = lab.Run(agent=Masked, **options)
    assert run.score.brier_skill == pytest.approx(0)
    run.agent.real = run.agent.padded = 0
    run.predictions()
    return run.agent


def test_a_mask_names_the_padding_which_at_most_doubles_the_work():
    lake = asked_once(env="FrozenLake-v1", questions=500)
    assert 0 < lake.padded <= lake.real == 500

    maze = asked_once(maze="t", questions=1000)
    assert (maze.real, maze.padded) == (1000, 0)

    series = np.random.default_rng(0).integers(3, size=4000).astype(float)
    series[2900:3700:3] = np.nan
    gaps = asked_once(series=series)
    assert gaps.padded <= gaps.real


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
@pytest.mark.parametrize("widened", [False, True])
def test_forecasts_in_16_bits_are_taken_with_their_rounding(kind, widened):
    torch = pytest.importorskip("torch")

    class Rounded(plain.DenseFilter):
        def forecast(self, beliefs, plans):
            rounded = torch.tensor(super().forecast(beliefs, plans)).to(getattr(torch, kind))
            return rounded.float() if widened else rounded

    assert sat("t", Rounded(load_maze("t"))).final.memory_gain == pytest.approx(1, abs=1e-3)


def test_a_forecast_in_64_bits_gets_no_such_leeway():
    rows = defaultdict(lambda: np.full((3, 4, 3), 0.33))
    with pytest.raises(ValueError, match=r"sums to 0\.99"):
        sat("t", Reflex(rows))


def test_a_heading_names_what_changes_the_scores():
    result = sat("t", "count", slip=0.1, sensor_noise=0.2, memory=1)
    wanted = "walk length 32, slip 0.1, sensor noise 0.2, memory 1"
    assert wanted in " ".join(result.text().split())
    assert wanted in result.figure().get_suptitle()


def test_a_fair_coin_is_held_against_its_base_rates():
    coin = np.random.default_rng(0).integers(2, size=4000)
    result, heads = lab.run(series=coin), coin[2800:].mean()
    assert result.base_rates.brier_skill == pytest.approx(1 - 2 * heads * (1 - heads) / (2 / 3))
    assert result.text().startswith("Brier skill 0.24")
    assert "no better than the base rates" in result.text()


@pytest.mark.parametrize(
    ("method", "body", "words"),
    [
        ("forecast", lambda *_: np.ones((2, 3)), r"shape \(2, 3\); forecast .* \(2, 3, 4, 3\) or"),
        ("forecast", lambda *_: None, "gave None"),
        (
            "forecast",
            lambda *_: np.ones((2, 3, 12)),
            r"walk 0 after 0 steps, plan \(0,\).* sums to 3",
        ),
        ("forecast", lambda *_: np.full((2, 3, 4, 3), np.nan), "NaN"),
        ("forecast", None, "no forecast method"),
        ("observe", lambda *_: 1 / 0, r"ZeroDivisionError.*test_walks.py, line \d+"),
    ],
)
def test_a_faulty_sequence_agent_is_named_with_its_fault(method, body, words):
    faulty = type("Faulty", (plain.DenseFilter,), {method: body})(load_maze("t"))
    with pytest.raises(ValueError, match=f"agent Faulty.*{words}"):
        lab.run("t", faulty, 0, questions=8, walk_length=4)


def test_the_public_filter_finds_the_agent():
    run, bayes = lab.Run("t", slip=0.1), lab.BayesFilter("t", slip=0.1)
    observations, actions = [run.observation], [2, 2, 2, 2, 2, 1, 2, 2, 2]
    for action in actions:
        run.advance(1, [action])
        observations.append(run.observation)
    assert bayes.whereabouts(bayes.belief(observations, actions)) == {run.pose: pytest.approx(1)}
    alike = [
        p
        for p in plain.poses(load_maze("t"))
        if plain.sense(load_maze("t").grid, p) == (1, 0, 1, 0)
    ]
    assert bayes.whereabouts(bayes.start((1, 0, 1, 0))) == pytest.approx(
        dict.fromkeys(alike, 1 / len(alike))
    )


def test_the_output_leads_with_the_gain_and_the_plot_leaves_out_its_depths(cli):
    arguments = [
        "run",
        "--exam=walks",
        "--agent=backoff",
        "--memory=2",
        "--steps=2000",
        "--every=1000",
    ]
    summary, text = cli(*arguments, "--json").json, cli(*arguments).out
    assert summary["exam"] == "walks"
    assert text.startswith(f"Memory gain {summary['memory_gain']:.2f}: backoff makes use of")
    result = lab.run("t", "backoff", 2000, memory=2, every=1000, **SHORT)
    assert result.memory_gain[0] < -3
    assert result.figure().axes[0].get_ylim()[0] == -0.5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--exam=walk", "did you mean 'walks'"),
        ("--exam=walks --questions=0", "questions"),
        ("--exam=walks --questions=4000000", "lower the questions"),
        ("--exam=walks --walk-length=0", "walk_length"),
        ("--horizon=20", "lower the horizon"),
        ("--agent=noise --horizon=13", "lower the horizon"),
        ("--exam=walks --horizon=9", "lower the questions or the horizon"),
        ("--env=Blackjack-v1 --memory=11 --questions=20", "lower the memory"),
        ("--env=Blackjack-v1 --agent=oracle", "nobody knows the truth"),
        ("--sensor-noise=2", "sensor_noise"),
        ("--door-period=0", "door_period"),
    ],
)
def test_bad_input_gets_a_short_message(cli, arguments, words):
    assert cli("run", *arguments.split()).refused(words)
