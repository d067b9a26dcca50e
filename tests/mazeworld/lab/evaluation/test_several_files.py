"""`mazeworld score a.csv b.csv`."""

import numpy as np
import pandas as pd
import pytest

from mazeworld import lab

RNG = np.random.default_rng(0)
PETS = np.array(["cat", "dog", "fish"])
GOOD = RNG.dirichlet([0.5] * 3, 60)
VAGUE = (GOOD + 1) / 4
LABELS = RNG.multinomial(1, GOOD).argmax(axis=1)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log(chances):
    return pd.DataFrame(chances, columns=PETS).assign(label=PETS[LABELS], id=range(len(LABELS)))


def written(logs):
    for name, frame in logs.items():
        frame.to_csv(name, index=False)
    return list(logs)


def test_files_score_as_arrays_do_in_any_order_of_rows_and_columns(cli):
    shuffled = log(VAGUE).sample(frac=1, random_state=0)[["fish", "id", "cat", "label", "dog"]]
    found = cli("score", *written({"good.csv": log(GOOD), "vague.csv": shuffled}), "--json").json
    expected = lab.score({"good": GOOD, "vague": VAGUE}, LABELS)
    assert (found["paired"], found["winner"]) == (True, expected.winner)
    for row, entry in zip(found["ranking"], expected.ranking, strict=True):
        assert row["model"] == entry.model
        assert [row["brier_skill"], *row["interval"]] == pytest.approx(
            [entry.brier_skill, *entry.interval]
        )


def test_models_keep_their_own_names_and_equal_names_get_their_files(tmp_path):
    (tmp_path / "old").mkdir()
    logs = {"a.csv": "Ann", "b.csv": "Ann", "c.csv": "Cem"}
    files = written({file: log(GOOD).assign(model=name) for file, name in logs.items()})
    files += written({"d.csv": log(GOOD), "old/d.csv": log(VAGUE)})
    names = [entry.model for entry in lab.score(files).ranking]
    assert names == ["Ann (a.csv)", "Ann (b.csv)", "Cem", "d.csv", "old/d.csv"]


def test_files_without_ids_may_have_different_numbers_of_checkpoints():
    early, late = (log(p).drop(columns="id").assign(step=n) for n, p in enumerate([VAGUE, GOOD]))
    result = lab.score(written({"long.csv": pd.concat([early, late]), "short.csv": early}))
    assert result.paired
    assert [(entry.model, entry.step) for entry in result.ranking] == [("long", 1), ("short", 0)]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (log(VAGUE).assign(id=range(100, 160)), "has the id '100'"),
        (log(VAGUE)[:-1], "has the id '59'"),
        (log(VAGUE).drop(columns="id"), "has the id"),
        (log(VAGUE).assign(label=PETS[LABELS[::-1]]), "other labels"),
        (log(VAGUE).assign(step=1), "has steps"),
        (log(VAGUE).replace("dog", "rat").rename(columns={"dog": "rat"}), "its outcomes are"),
    ],
)
def test_a_file_about_other_questions_is_refused(cli, other, cause):
    outcome = cli("score", *written({"a.csv": log(GOOD), "b.csv": log(GOOD), "c.csv": other}))
    assert outcome.refused("c.csv is not about the same questions as a.csv", cause)


def test_other_refusals_name_their_cause(cli):
    files = written({"a.csv": log(GOOD), "b.csv": log(GOOD).rename(columns={"label": "truth"})})
    assert cli("score", "a.csv", "./a.csv").refused("twice")
    assert cli("score", "a.csv", "c.csv").refused("c.csv")
    assert cli("score", *files).refused("b.csv: no column is named label")
    assert cli("score", *(f"{n}.csv" for n in range(201))).refused("200 files")
