import csv
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld._base.tabular import files, frame_table, read_table

NAN = np.nan


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def read(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,x\na,1234.5\nb,-2\nc,\n",
        "\ufeffReport, 2024\r\n\r\nname,x\r\na,1234.5\r\n\r\nb,-2\r\nc,NA\r\n,\r\n",
        "Name\tX\ra\t1234.5\rb\t\u22122\rc\tn/a".encode("utf-16"),
        "sep=;\nname;x;\n;(kg);\na;1.234,5;\nb;-2;\nc;;\n",
        "name;x\na;1\u00a0234,5\n# a comment\nb;-2,0\nc;-\n",
        '"name","x"\n"a","1,234.5"\n"b","-2"\n"c",""\n',
        "name   x\n  a  1.2345e3\n  b  -2 \n  c  NaN\n",
        "```\nname | x\na | 1234.5\nb | -200%\nc | ?\n```\n",
        ",name,x\n0,a,1234.5\n1,b,-2\n2,c,\n",
        '"name" "x"\n"1" "a" 1234.5\n"2" "b" -2\n"3" "c" NA\n',
        "name,x\n-,-\na,1234.5\n# 7,8\nb,-2\nc,\n",
        "# name,x\na,1234.5\nb,-2\nc,\n",
        'name,x,note\na,1234.5,"two\nlines"\nb,-2\nc,,"so, ""so"""\n',
    ],
)
def test_files_as_people_save_them(read, text):
    table = read(text)
    assert table.columns[0].key == "name"
    assert table.find("name").labels()[0] == ["a", "b", "c"]
    np.testing.assert_array_equal(table.find("x").numbers(), [1234.5, -2, NAN])


@pytest.mark.parametrize("separator", ",;|\t ")
@pytest.mark.parametrize(
    ("text", "first_column"),
    [
        ("model,y,p\nmine,1,0.5\n#7,0,0.2\n", ["mine", "#7"]),
        ("model,y,p\n#7,1,0.5\n#8,0,0.2\n", ["#7", "#8"]),
        ("t,y,p\n6,1,0.5\n#7,0,0.2\n8,0,0.1\n", ["6", "8"]),
        ("day,y,p\n2024-01-06,1,0.5\n#7,0,0.2\n", ["2024-01-06"]),
    ],
)
def test_a_number_sign_begins_a_name_only_among_names(read, text, first_column, separator):
    assert read(text.replace(",", separator)).columns[0].cells() == first_column


def test_names_that_look_the_same_are_one(read):
    assert read("name,x\ncaf\u00e9,1\ncafe\u0301,2\n").columns[0].labels()[0] == ["caf\u00e9"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x\n12,5\n13\n", [12.5, 13]),
        ("x;y\n1,234;0,5\n", [1.234]),
        ("x;y\n1.234;0,5\n", [1234]),
        ("x;y\n1.234;0.5\n", [1.234]),
        ('x,y\n"1,234",0.5\n', [1234]),
        ("x,y\n1.234,5\n", [1.234]),
        ("x;y\n1,234;5\n1,234,567;6\n", [1234, 1234567]),
    ],
)
def test_other_numbers_settle_the_decimal_mark(read, text, values):
    assert read(text).find("x").numbers().tolist() == values


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x;y\n7;1\n1,234;5\n", "line 3: '1,234' in column 'x' is ambiguous.*1.234 or 1234"),
        ("x;y\n1.234;5\n", "line 2: '1.234'.*ambiguous"),
        ("x\n12,5\n13,5\n", "'12,5' is ambiguous"),
        ("Title\n\nx,y\n1,2\n\nabout 3,4\n5,6\n", "line 6: 'about 3' in column 'x' is not a"),
        ("x,y\n#DIV/0!,2\n3,4\n5,6\n", "line 2: '#DIV/0!'"),
        ("x,y\n1,2\ninf,4\n", "line 3: 'inf'.*finite"),
        ("x,y\n1,2\n3\n4,5\n6,7\n", "line 3: '3' has 1 cell,"),
        ("x,y\n1,2\n3,4,5\n4,5\n6,7\n", "line 3.*3 cells"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', "line 3: the quote"),
        ("x,x\n1,2\n", "2 columns are named 'x'"),
        ("x,y\n", "no rows"),
        (b"x\xe9\n1\n", "not UTF-8"),
    ],
)
def test_a_fault_is_named(read, text, words):
    with pytest.raises(ValueError, match=words):
        read(text).find("x").numbers()


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *((day, (2024, 1, 31)) for day in ["2024-01-31", "31.01.2024", "1/31/24", "Jan 31, 2024"]),
        ("2024Q2", (2024, 4, 1)),
        ("2024-02", (2024, 2, 1)),
        ("2024-01-31T10:30:05+02:00", (2024, 1, 31, 8, 30, 5)),
        ("1/31/2024 1:05 PM", (2024, 1, 31, 13, 5)),
    ],
)
def test_dates(read, cell, moment):
    (times,) = read(f"when;x\n{cell};1\n").find("when").times().values()
    assert times.tolist() == [datetime(*moment, tzinfo=UTC).timestamp()]


def test_a_date_has_two_readings_until_another_settles_them(read):
    assert len(read("d,x\n01/02/2024,1\n").find("d").times()) == 2
    (times,) = read("d,x\n01/02/2024,1\n13/02/2024,1\n").find("d").times().values()
    assert np.diff(times).tolist() == [12 * 86_400]


@given(
    st.lists(
        st.tuples(st.text('ab ,;"\t|é', min_size=1), st.floats(allow_infinity=False)), max_size=9
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_what_pandas_writes_comes_back(read, rows, marks, quoting, index):
    frame = pd.DataFrame([("first", 0.5), *((f"<{a}>", x) for a, x in rows)], columns=["a", "x"])
    text = frame.to_csv(sep=marks[0], decimal=marks[1], quoting=quoting, index=index)
    for table in (read(text), frame_table(frame)):
        assert table.find("a").cells() == frame.a.tolist()
        np.testing.assert_array_equal(table.find("x").numbers(), frame.x)


def test_rows_past_the_first_lines_keep_their_order_and_line(read):
    text = "x,y\n" + "".join(f"{i},{i / 7}\n" for i in range(5000)) + "5000,oops\n"
    assert read(text).find("x").numbers().tolist() == list(range(5001))
    with pytest.raises(ValueError, match="line 5002: 'oops'"):
        read(text).find("y").numbers()


def test_rows_that_look_like_something_else_are_kept(read):
    assert read("name,x\n#1 a,1\nb,2\n# no row,3\n#c,4\n").rows == 3
    assert read("x\n" + "NaN\n" * 400 + "0.5\n").rows == 401


def test_limits(read, monkeypatch):
    with pytest.raises(ValueError, match="10,000 columns"):
        read("1," * 10_001)
    monkeypatch.setattr(files, "MAX_ROWS", 1000)
    with pytest.raises(ValueError, match="1,000 rows"):
        read("1\n" * 5000)
