"""The loop, the worker's thread, and recordings."""

import base64
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from PIL import Image

from mazeworld import lab
from mazeworld.lab.window.toolkit import loop
from tests import plain
from tests.window_user import User

FRAGILE = """
class Fragile:
    steps = 0
    def act(self, observation): return self.checked("act", 2)
    def learn(self, step): self.steps += self.checked("learn", 1)
    def predict(self, context, plan): return self.checked("predict", [[1 / 3] * 3] * 4)
    def checked(self, method, answer):
        return answer if method != "{}" or self.steps < 3 else 1 / 0
"""


def key(code):
    return pygame.Event(pygame.KEYDOWN, key=code, unicode="", mod=0)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize(
    "events", [[pygame.Event(pygame.QUIT)], [key(pygame.K_ESCAPE), key(pygame.K_y)]]
)
def test_the_loop_handles_events_until_asked_to_leave(events):
    user = User()
    pygame.event.post(key(pygame.K_UP))
    for event in events:
        pygame.event.post(event)
    loop.show(user.player)
    assert user.scene.pose == (3, 2, 0)


def test_escape_closes_the_help_and_then_only_asks_whether_to_quit():
    user = User()
    user.press("?")
    assert user.reads("The hollow arrow")
    for asks in (False, True, False, True):
        events = [key(pygame.K_ESCAPE)] * 3 + [pygame.Event(pygame.KEYUP)]  # The key is held.
        assert loop.dispatch(events, user.player, None)
        assert (user.reads("The hollow arrow"), user.reads("Close the window?")) == (False, asks)
    assert not pygame.event.get(pygame.QUIT)
    user.push("Quit")
    assert pygame.event.get(pygame.QUIT)


@pytest.mark.parametrize(("points", "pixels"), [((1100, 700), (2200, 1400)), ((512, 320),) * 2])
def test_clicks_land_where_points_are_not_pixels(points, pixels):
    user, surface = User(), pygame.Surface(pixels, depth=32)
    window = SimpleNamespace(size=points, get_surface=lambda: surface, flip=lambda: None)
    loop.paint(user.player, window)
    half = tuple(part // 2 for part in user.ui.spots["jump"].rect.center)
    loop.dispatch([pygame.Event(pygame.MOUSEBUTTONDOWN, pos=half, button=1)], user.player, window)
    assert user.scene.pose == (3, 2, 0)


def test_the_controls_work_while_an_agent_is_stuck_in_a_step():
    is_stuck, may_go_on = threading.Event(), threading.Event()

    class Stuck(plain.Counter):
        def learn(self, step):
            is_stuck.set()
            may_go_on.wait(60)

    user = User(agent=Stuck)
    with user.player.running():
        assert is_stuck.wait(60)
        user.push("Pause", "Help")
        assert user.reads("▶ Explore")
        assert user.reads("The hollow arrow")
        user.choose("agents", "oracle")
        user.look()
        user.post(pygame.MOUSEMOTION, pos=user.ui.spots["drop"].rect.center)
        until(lambda: user.reads("Busy for"))
        assert (user.scene.label, user.run.steps) == ("Stuck", 0)
        may_go_on.set()
        until(lambda: user.scene.label == "oracle")
    assert (user.run.steps, user.reads("Busy for")) == (1, False)


def test_the_thread_gives_the_numbers_of_run_while_it_is_drawn():
    user = User("u", seed=2, speed=20_000, slip=0.1)
    with user.player.running():
        until(lambda: user.look() and user.scene.timeline.now > 1000)
    wanted = lab.run("u", steps=user.run.steps, seed=2, slip=0.1)
    np.testing.assert_array_equal(user.run.curves.pc, wanted.pc)


@pytest.mark.parametrize("exam", ["table", "walks"])
@pytest.mark.parametrize("method", ["act", "learn", "predict"])
def test_an_exception_in_an_agent_pauses_until_its_file_is_mended(tmp_path, method, exam):
    path = tmp_path / "mine.py"
    path.write_text(FRAGILE.format(method))
    user = User(agent=f"{path}:Fragile", exam=exam, questions=32)
    for _ in range(2):
        for _ in range(9):
            user.worker.turn(0.05)
        assert not user.worker.exploring
        assert user.reads("ZeroDivisionError: division by zero (mine.py, line 8)")
        user.push("Explore")
    path.write_text(FRAGILE.format("nothing"))
    user.push("Forget")
    steps = user.run.steps
    user.wait(20)
    assert (user.run.steps, user.reads("ZeroDivisionError")) == (steps + 20, False)


def test_recording(cli, tmp_path):
    path = tmp_path / "film.gif"
    assert cli("play", "--record", path, "--steps=6").status == 0
    assert Image.open(path).n_frames == 7
    assert cli("play", "--record", path).refused("already exists")
    assert cli("play", "--record", tmp_path / "film.mp4").refused(".gif")
    assert cli("cid", "--record", tmp_path / "cid.gif", "--days=3").status == 0
    assert Image.open(tmp_path / "cid.gif").n_frames == 4

    animation = lab.record(steps=6, progress=True)
    assert repr(animation) == "<Animation of count in t, 6 steps>"
    assert (
        f"image/gif;base64,{base64.b64encode(path.read_bytes()).decode()}"
        in animation._repr_html_()
    )
    animation.save(tmp_path / "same.gif")
    assert (tmp_path / "same.gif").read_bytes() == path.read_bytes()
    with pytest.raises(FileExistsError):
        animation.save(path)


def test_a_recording_makes_scripted_changes_at_their_steps():
    class Witness(plain.Counter):
        def learn(self, step):
            seen.append(step.next_observation)

    films = []
    for make in (lab.record, lab.run):
        films.append(seen := [])
        make(".../.^./...", Witness, 4, changes={2: "RRR/R^R/RRR"})
    assert films[0] == films[1]
    assert [2 in readings for readings in seen[:2]] == [False, False]
    assert any(2 in readings for readings in seen[2:])


@pytest.mark.slow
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
