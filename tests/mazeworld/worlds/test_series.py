import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld.worlds.series import read_series

NAN = np.nan


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "river.csv"

    def read(text, columns=None):
        path.write_text(text, encoding="utf-8")
        return read_series(path, columns)

    return read


def same(series, values):
    return np.array_equal(series.values, np.reshape(values, (len(values), -1)), equal_nan=True)


@pytest.mark.parametrize(
    "text",
    [
        "date,level\n2024-01-30,5.5\n2024-01-31,3\n2024-02-02,4\n2024-02-03,1\n",
        "River\n\nDatum;Pegel\n03.02.2024;1\n02.02.2024;4\n31.01.2024;3\n30.01.2024;5,5\n",
        "date,level\n20240130,5.5\n20240131,3\n20240202,4\n20240203,1\n",
        "when,level\n01/11/2023,5.5\n01/12/2023,3\n01/02/2024,4\n01/03/2024,1\n",
        "Year,Quarter,level\n1999,3,5.5\n1999,4,3\n2000,2,4\n2000,3,1\n",
        "year,month,level\n1999,Nov,5.5\n1999,Dec,3\n2000,Feb,4\n2000,Mar,1\n",
        "year,week,level\n2020,52,5.5\n2020,53,3\n2021,2,4\n2021,3,1\n",
        "day,at,x\n1/30/24,22:00,5.5\n1/30/24,23:00,3\n1/31/24,1:00,4\n1/31/24,2:00,1\n",
        "time (s),level,site\n0.1,5.5,a\n0.201,3,a\n0.399,4,a\n0.5,1,a\n",
        ",0\n0,5.5\n1,3.0\n3,4.0\n4,1.0\n",
        "month,level\nNov-68,5.5\nDec-68,3\nFeb-69,4\nMar-69,1\n",
        "week,level\n2021-W03,1\n2021-W02,4\n2020-W53,3\n2020-W52,5.5\n",
        "on;level\nFri 5 Jan 2024;1\nThu 4 Jan 2024;4\nTue 2 Jan 2024;3\nMonday, 1 Jan 2024;5,5\n",
        "Wall time,Step,Value\n10.2,0,5.5\n11.2,100,3\n12.2,300,4\n19.2,400,1\n",
        "level\n5.5\n3\n\n4\n1\n\n",
        '0\n5.5\n3.0\n""\n4.0\n1.0\n',
        "1990 NA\n1991 5.5\n1992 3\n1993 NA\n1994 4\n1995 1\n",
    ],
)
def test_times_are_no_sensors_and_gaps_stay_gaps(read, text):
    assert same(read(text), [5.5, 3, NAN, 4, 1])


def test_holidays_are_no_gaps_but_a_missing_week_is(read):
    prices = pd.Series(np.sin(np.arange(60)), pd.bdate_range("2024-03-04", periods=60), name="x")
    prices["2024-04-15":"2024-04-19"] = NAN
    prices = prices.drop(pd.to_datetime(["2024-03-29", "2024-04-01", "2024-05-01"]))
    assert same(read(prices.dropna().to_csv()), prices.to_numpy())


@given(
    st.sampled_from(["D", "W", "MS", "ME", "BME", "QS", "YE", "h", "15min", "28D"]),
    st.sets(st.integers(1, 58), max_size=5),
    st.sampled_from([None, "Europe/Berlin", "Asia/Tokyo"]),
    st.booleans(),
)
def test_rows_dropped_from_a_calendar_come_back_as_gaps(read, every, dropped, zone, newest_first):
    times = pd.date_range("2021-03-20", periods=60, freq=every, tz=zone)
    whole = pd.Series(np.sin(np.arange(60)), times, name="level")
    whole.iloc[list(dropped)] = NAN
    kept = whole.dropna()[:: -1 if newest_first else 1]
    for source in (kept, kept.reset_index()):
        assert same(read_series(source), whole.to_numpy())
        assert same(read(source.to_csv()), whole.to_numpy())


def test_an_irregular_series_has_no_gaps():
    times = np.random.default_rng(0).exponential(size=200).cumsum()
    assert same(read_series(pd.DataFrame({"t": times, "x": np.cos(times)})), np.cos(times))


def test_a_column_named_like_a_time_may_be_a_sensor(read):
    assert read("T,wind\n20,1\n18,3\n21,2\n19,5\n").columns == ("T", "wind")
    assert same(read("year,x\n2001,7\n2002,9\n", "YEAR"), [2001, 2002])


def test_a_count_that_starts_again_leaves_the_order_alone(read):
    days = [*range(1, 32), 1, 2]
    assert same(read(pd.DataFrame({"day": days, "x": range(33)}).to_csv(index=False)), range(33))
    assert same(read("shift,x\nday,3\nnight,1\n"), [3, 1])


def test_columns_by_name_or_number(read):
    series = read("date,Rain,Wind\n2024-01-01,1,2\n2024-01-02,,4\n", ["wind", 1])
    assert (series.name, series.columns) == ("river", ("Wind", "Rain"))
    assert same(series, [[2, 1], [4, NAN]])


def test_arrays_are_taken_as_they_stand():
    table = np.arange(6).reshape(3, 2)
    assert same(read_series(table), table)
    assert read_series(table, 1).columns == ("1",)
    for source in (
        np.ma.masked_equal([1, -999, 3], -999),
        [1, None, 3],
        pd.Series([1, None, 3], dtype="Int64"),
    ):
        assert same(read_series(source), [1, NAN, 3])


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("0\n3\n6\n1\n", None, "line 1: 0 is ambiguous"),
        ("a,b\n1,2\n", "c", "no column 'c'; choose from 'a', 'b'"),
        ("a,b\n1,x\n2,y\n", "b", "line 2: 'x' in column 'b' is not a number"),
        ("a,b\n1,\n2,\n", "b", "'b' holds no numbers"),
        (" ".join("1.5" for _ in range(17)), None, "17 columns of numbers; choose from '0'"),
        ("year,city,x\n2001,a,1\n2001,b,2\n2002,a,3\n2002,b,4\n", "x", "line 3.*repeated"),
        ("date,x\n2024-01-01,1\n2024-01-02,2\n2024-13-45,3\n", None, "line 4: '2024-13-45'"),
        ("date,x\n2024-01-01,1\n,2\n2024-01-03,3\n", None, "line 3: an empty cell"),
        ("year,hour,x\n2001,1e308,1\n2002,1,2\n", None, "line 2: '1e308'"),
        ("name,x\na,1\nb,2\nTotal,3\n", None, "line 4: 'Total'"),
        ("date,x\n01/02/2024,1\n02/01/2024,2\n", None, "day or its month first"),
    ],
)
def test_a_fault_is_named(read, text, columns, words):
    with pytest.raises(ValueError, match=f"river.csv.*{words}"):
        read(text, columns)


@pytest.mark.parametrize("source", [None, 3, [], np.zeros((2, 2, 2)), [1, np.inf], ["a", "b"]])
def test_what_is_no_series_is_refused(source):
    with pytest.raises(ValueError, match="series"):
        read_series(source)
