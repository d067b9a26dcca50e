"""What users stored with version 0.1, and the programs that its manual showed, still work."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import agents
import mazeworld
from mazeworld import lab

HERE = Path(__file__).parent
FILES = HERE / "format-1"
EXPECTED = json.loads((FILES / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED["agents"])
def test_a_saved_agent_knows_what_it_knew(name):
    result = lab.run(EXPECTED["maze"], FILES / name, 50, memory=1, learning=False)
    assert result.final.pm == pytest.approx(EXPECTED["agents"][name], abs=1e-9)


@pytest.mark.parametrize("name", EXPECTED["agents"])
def test_a_saved_agent_learns_on_and_can_be_saved_again(name, tmp_path):
    result = lab.run("u", FILES / name, 200, memory=1)
    agents.save(result.agent, tmp_path / name)
    assert lab.run("u", tmp_path / name, 0, memory=1).final.pm == pytest.approx(result.final.pm)


def test_a_saved_cid_has_his_distribution():
    found = agents.Cid.load(FILES / "cid.npz").distribution()
    assert found == pytest.approx(EXPECTED["cid.npz"], abs=1e-12)


def test_a_saved_maze_opens_whole():
    maze, wanted = mazeworld.load_maze(FILES / "maze.json"), EXPECTED["maze.json"]
    assert maze.text([]).split() == wanted["grid"]
    assert [list(start) for start in maze.starts] == wanted["starts"]


def test_an_interrupted_comparison_is_run_again_beside_its_old_files(cli, tmp_path):
    folder = shutil.copytree(FILES / "interrupted", tmp_path / "results")
    command = [*shlex.split(EXPECTED["interrupted"]), "--json"]
    assert cli(*command, "--out", folder, "--steps=201").refused("steps was 200")
    assert cli(*command, "--out", folder, "--exam=walks").refused("exam was table")
    assert cli(*command, "--out", folder).json == cli(*command).json
    for old in (FILES / "interrupted").iterdir():
        assert (folder / f"{old.stem}.format-1{old.suffix}").read_bytes() == old.read_bytes()
    for name in ("comparison.json", "summary.json"):
        assert json.loads((folder / name).read_text(encoding="utf-8"))["format"] == 2
    old, new = (
        json.loads((folder / name).read_text().splitlines()[0])
        for name in ("runs.format-1.jsonl", "runs.jsonl")
    )
    assert (new["skill"], new["reward"]) == pytest.approx((old["skill"], old["reward"]))


@pytest.mark.parametrize("page", sorted(HERE.glob("docs/*.txt")), ids=lambda path: path.stem)
def test_the_python_blocks_of_the_released_manual(page, tmp_path, monkeypatch):
    if page.stem == "eci":
        pytest.importorskip("sklearn")
    monkeypatch.chdir(tmp_path)
    exec(compile(page.read_text(encoding="utf-8"), page.name, "exec"), {"__name__": "__main__"})
