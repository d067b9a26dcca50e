"""Result folders and their files."""

import signal
from pathlib import Path

import pytest

from mazeworld.lab.report import output


def test_csv_keeps_numbers_exact_and_text_as_text(tmp_path):
    columns = {
        "text": ["=1+1", 'a,"b"\n', "Þ"],
        "x": [0.1 + 0.2, float("nan"), -float("inf")],
        "n": [1, 2, 3],
    }
    output.write_csv(tmp_path / "a.csv", columns)
    wanted = 'text,x,n\n\'=1+1,0.30000000000000004,1\n"a,""b""\n",,2\nÞ,-inf,3\n'
    assert (tmp_path / "a.csv").read_text(encoding="utf-8") == wanted


def test_an_unwritable_folder_is_refused_after_one_try(tmp_path, monkeypatch):
    tries, make = [], Path.mkdir

    def refuse(path, **options):
        if path == tmp_path:
            return make(path, **options)
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(PermissionError) as refusal:
        output.prepare_folder(tmp_path, ["a.csv"])
    assert (refusal.value.filename, len(tries)) == (str(tmp_path), 1)


def test_ctrl_c_while_files_move_in_does_not_mix_old_and_new(tmp_path, monkeypatch, ctrl_c):
    move = Path.replace

    def interrupted(path, target):
        move(path, target)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", interrupted)
    (tmp_path / "b").write_text("old")
    with pytest.raises(KeyboardInterrupt), output.saving(tmp_path, "ab", overwrite=True) as scratch:
        for name in "ab":
            (scratch / name).write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "b": "new"}
