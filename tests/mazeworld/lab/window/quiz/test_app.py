"""The quiz, for someone who has only the mouse, the keys and the screen."""

import threading
from functools import partial

import pygame
import pytest

from mazeworld import lab
from mazeworld.lab.window import controls
from mazeworld.lab.window.quiz.app import QuizApp
from mazeworld.lab.window.quiz.questions import VALUES, draw_quiz
from mazeworld.lab.window.toolkit import loop
from tests.window_user import SIZES, User


class Student(User):
    def __init__(self, folder, make_quiz=partial(draw_quiz, None, 3), app=None):  # noqa: B008
        super().__init__(player=app or QuizApp(make_quiz, folder))
        self.view = self.player.view

    def wait(self):
        self.player.job.result(timeout=300)
        self.player.tick(0)

    def begin(self):
        self.wait()
        self.post(pygame.TEXTINPUT, text="Zoë\th")
        self.press("h", "backspace", "return")

    def reach_a_question(self):
        self.player.tick(1)
        while not self.view.attempt.question:
            self.press("space")
            self.player.tick(1)

    def answer_all(self):
        self.press(*["up", "up", "left"] * 5)
        self.push("Drop me")
        for outcome in self.view.attempt.quiz.outcomes:
            self.reach_a_question()
            self.push(f"{VALUES[outcome].capitalize()}, likely (80%)")
        self.wait()

    def assert_tidy_at_all_sizes(self):
        for size in SIZES[3::-1]:
            self.surface = pygame.Surface(size, depth=32)
            self.assert_tidy()


def test_a_whole_quiz_by_mouse_and_keys(tmp_path):
    student = Student(tmp_path)
    student.begin()
    student.answer_all()
    (saved,) = lab.score(tmp_path / "quiz-3-zoë.csv").ranking
    shown = {entry.model: entry.brier_skill for entry in student.view.result.scores.ranking}
    assert set(shown) == {"you", "count", "reckoner", "mapper", "oracle", "no idea"}
    assert (saved.model, saved.brier_skill) == ("Zoë", pytest.approx(shown["you"]))
    assert shown["oracle"] > shown["reckoner"] > shown["count"]
    assert "oracle" in student.view.result.alike
    assert "no idea" not in student.view.result.alike
    for words in (f"{shown['you']:.2f}", "the same 15 steps", "tell very little", "quiz-3-zoë.csv"):
        assert student.reads(words)
    for _ in range(200):
        student.player.tick(2)
    assert student.reads("Question 20")
    student.assert_tidy_at_all_sizes()
    student.push("Forward →")
    assert student.reads("step 0 of")
    assert student.player.may_leave()


def test_each_screen_is_tidy_and_a_double_click_answers_once(tmp_path):
    is_ready = threading.Event()
    student = Student(tmp_path, lambda: is_ready.wait() and draw_quiz(None, 3))
    assert student.player.tick(0.01)
    assert student.reads("Preparing")
    is_ready.set()
    student.wait()
    student.push("Begin")
    assert student.reads("Type your name")
    for act in (
        student.begin,
        partial(student.push, "↑ Jump", "Drop me"),
        student.reach_a_question,
    ):
        student.assert_tidy_at_all_sizes()
        act()
    student.assert_tidy_at_all_sizes()
    student.push("No idea")
    student.reach_a_question()
    student.view.seconds = 0.1
    student.push("No idea")
    assert student.reads("1 of 20 answered")


def test_a_jump_at_a_wall_is_not_called_a_move(tmp_path):
    student, told = Student(tmp_path), set()
    student.begin()
    for name in ["up", "left"] * 4:
        faced_a_wall = student.reads("front: wall")
        student.press(name)
        if name == "up":
            told.add((faced_a_wall, student.reads("there was a wall")))
    assert told == {(True, True), (False, False)}


def test_the_same_readings_look_the_same_in_any_maze(tmp_path):
    pictures = set()
    for maze in ("x", "perfect:9x9"):
        student = Student(tmp_path, partial(draw_quiz, maze, 0))
        student.begin()
        student.view.attempt._walker = type("Walker", (), {"observation": (1, 0, 2, 0)})
        student.look()
        pictures.add(pygame.image.tobytes(student.surface, "RGB"))
    assert len(pictures) == 1


def test_leaving_midway_asks_first(tmp_path):
    student, window = Student(tmp_path), pygame.Window(size=SIZES[0])
    student.begin()
    escape = [
        pygame.Event(kind, key=pygame.K_ESCAPE, unicode="", mod=0)
        for kind in (pygame.KEYDOWN, pygame.KEYUP)
    ]
    for events in (escape, escape, [pygame.Event(pygame.WINDOWCLOSE), pygame.Event(pygame.QUIT)]):
        was_asked = student.reads("Leave?")
        assert loop.dispatch(events, student.player, window)
        assert student.reads("Leave?") != was_asked
    pygame.event.clear()
    student.push("Leave?")
    assert not loop.dispatch(pygame.event.get(), student.player, window)
    assert list(tmp_path.iterdir()) == []
    window.destroy()


def test_each_press_of_the_windows_button_takes_the_next_seed_and_shows_it(tmp_path, monkeypatch):
    apps, user = [], User(seed=7, folder=tmp_path)
    monkeypatch.setattr(controls, "show_in", lambda window, app: apps.append(app))
    user.player.window, mazes = None, []
    for seed in (7, 8):
        user.push("Quiz")
        student = Student(None, app=apps.pop())
        student.wait()
        assert f"quiz {seed}" in student.look()
        mazes.append(student.view.attempt.quiz.place.maze)
    assert mazes[0] != mazes[1]
    assert not user.worker.exploring


@pytest.mark.parametrize(
    ("clicks", "quits"),
    [
        (["close", "Leave?"], True),
        (["Leave", "Leave?"], False),
        (["close", "Stay", "Leave", "Leave?"], False),
        (["Leave", "close", "Leave?"], True),
    ],
)
def test_only_the_close_button_quits_a_window_that_was_lent(tmp_path, monkeypatch, clicks, quits):
    def take_part(window, app):
        student = Student(None, app=app)
        student.begin()
        for click in clicks:
            assert loop.dispatch(pygame.event.get(), app, window)
            if click == "close":
                pygame.event.post(pygame.Event(pygame.WINDOWCLOSE))
            else:
                student.push(click)
        loop.show_in(window, app)

    user = User(seed=3, folder=tmp_path)
    user.player.window = window = pygame.Window(size=SIZES[0])
    monkeypatch.setattr(controls, "show_in", take_part)
    user.push("Quiz")
    assert loop.dispatch(pygame.event.get(), user.player, window) != quits
    assert window.get_surface().size == SIZES[0]  # It is for the lender to close it.
    window.destroy()


def test_answers_that_could_not_be_saved_can_be_saved_again(tmp_path):
    (folder := tmp_path / "taken").touch()
    student = Student(folder)
    student.begin()
    student.answer_all()
    assert student.reads("Could not save")
    assert not student.player.may_leave()
    student.push("Stay")
    folder.unlink()
    folder.mkdir()
    student.push("Save again")
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize(
    "options", ["--agent mapper", "--memory 2", "--record a.gif", "--maze t --maze u"]
)
def test_options_that_do_not_fit_are_refused(cli, options):
    assert cli("play", "--quiz", *options.split()).refused(options.split()[0])
