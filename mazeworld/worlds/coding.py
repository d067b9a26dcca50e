"""Turns the numbers of an observation, or of a row of a series, into the readings of sensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.jit import kernel

Floats = NDArray[np.float64]

BINS = 8
MAX_BINS = 1024
MOST_VALUES = 32

_KINDS = ("numbered", "values", "bins")
_NUMBERED, _VALUES, _BINS = range(len(_KINDS))
_MOST_NAMED = 6


class Sensor(NamedTuple):
    number: int
    """Which of the numbers it reads."""
    kind: str
    marks: tuple[float, ...]
    """Rising. For "numbered", the first and the last value. For "values", each value; one more
    reading stands for any other. For "bins", where each bin began in the sample, and then where
    the last one ended; what lies beyond the ends goes into the outer bins.
    """

    @property
    def size(self) -> int:
        if self.kind == "numbered":
            return int(self.marks[1] - self.marks[0]) + 1
        return len(self.marks) + 1 if self.kind == "values" else len(self.marks) - 1


@dataclass(frozen=True)
class Coding:
    labels: tuple[str, ...]
    """A name for each number, with those that no sensor reads."""
    sensors: tuple[Sensor, ...]
    bins: int
    """How many were asked for. Ties can leave a sensor with fewer."""
    difference: bool = False
    """Whether the numbers are changes from the row before."""

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(sensor.size for sensor in self.sensors)

    @property
    def numbered(self) -> dict[int, Sensor]:
        """The sensors that keep a numbering of their own, and so need no sample."""
        return {sensor.number: sensor for sensor in self.sensors if sensor.kind == "numbered"}

    @property
    def is_sampled(self) -> bool:
        return len(self.numbered) < len(self.labels)

    def readings(self, numbers: Floats) -> NDArray[np.int32]:
        """[row, sensor], from [row, number]."""
        readings = np.empty((len(numbers), len(self.sensors)), np.int32)
        if (stray := _read(numbers, *self._arrays, readings)) >= 0:
            row, place = divmod(stray, len(self.sensors))
            number, kind, (first, *_, last) = self.sensors[place]
            if kind == "bins":
                raise ValueError(
                    f"its {self.labels[number]} was NaN, which lies in no bin; replace NaN with a "
                    "number, for example in a TransformObservation wrapper"
                )
            raise ValueError(
                f"its {self.labels[number]} was {numbers[row, number]:.15g}, but its observation "
                f"space allows only the whole numbers from {first:.0f} to {last:.0f}"
            )
        return readings

    def in_words(self) -> str:
        """Such as "x, y in 8 bins of equal mass; z dropped for never varying"."""
        groups: dict[str, list[str]] = {}
        names = [f"column {label}" if label.isdecimal() else label for label in self.labels]
        for sensor in self.sensors:
            groups.setdefault(sensor.kind, []).append(names[sensor.number])
        read = {sensor.number for sensor in self.sensors}
        groups["dropped"] = [label for n, label in enumerate(names) if n not in read]
        bins = sorted(sensor.size for sensor in self.sensors if sensor.kind == "bins")
        how_many = " to ".join(map(str, dict.fromkeys(bins[:1] + bins[-1:])))
        ways = {
            "numbered": "as numbered by the env",
            "values": "by the values met, with one more for any other",
            "bins": f"in {how_many} bins of equal mass",
            "dropped": "dropped for never varying",
        }
        return "; ".join(
            f"{', '.join(labels) if len(labels) <= _MOST_NAMED else f'{len(labels):,} numbers'} "
            f"{ways[kind]}"
            for kind, labels in groups.items()
            if labels
        )

    def as_json(self) -> dict[str, Any]:
        sensors = [
            {"label": self.labels[s.number], **s._asdict(), "marks": list(s.marks)}
            for s in self.sensors
        ]
        options = {"bins": self.bins, "difference": self.difference}
        return {"labels": list(self.labels), **options, "sensors": sensors}

    @classmethod
    def from_json(cls, stored: Any) -> "Coding":
        """The inverse of `as_json`. It checks all that the kernel relies on."""
        try:
            labels = tuple(map(str, stored["labels"]))
            sensors = tuple(
                Sensor(range(len(labels)).index(s["number"]), s["kind"], (*map(float, s["marks"]),))
                for s in stored["sensors"]
            )
            if sensors and all(s.kind in _KINDS and s.marks and s.size > 0 for s in sensors):
                return cls(labels, sensors, int(stored["bins"]), bool(stored["difference"]))
        except (LookupError, TypeError, ValueError, OverflowError):
            pass
        raise ValueError("the agent's coding of its sensors is damaged")

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.int64], Floats]:
        ends = np.cumsum([len(sensor.marks) for sensor in self.sensors])
        lines = [
            (number, _KINDS.index(kind), end - len(marks), end)
            for (number, kind, marks), end in zip(self.sensors, ends, strict=True)
        ]
        marks = np.concatenate([sensor.marks for sensor in self.sensors], dtype=np.float64)
        return np.array(lines, np.int64), marks


def fit_coding(
    labels: Sequence[str], numbered: Mapping[int, Sensor], sample: Floats, bins: int
) -> Coding:
    """Code each number that is not `numbered` from its column of the sample."""
    sensors = [
        numbered.get(number) or _fitted(number, sample[:, number], bins)
        for number in range(len(labels))
    ]
    if not any(sensors):
        raise ValueError(
            f"no number varies in {len(sample):,} rows, so there is nothing to predict"
        )
    return Coding(tuple(labels), tuple(filter(None, sensors)), bins)


def _fitted(number: int, column: Floats, bins: int) -> Sensor | None:
    is_finite = np.isfinite(column)
    values, counts = np.unique(column[is_finite], return_counts=True)
    if len(values) + (not is_finite.all()) < 2:
        return None
    # The share of values that were met once is about the chance that the next one is new.
    if len(values) <= MOST_VALUES and (len(values) < 3 or 4 * (counts == 1).sum() <= len(column)):
        return Sensor(number, "values", tuple(values.tolist()))
    # Equal values cannot be parted, so each cut goes to the nearest step between two values.
    below, wanted = counts.cumsum()[:-1], counts.sum() * np.arange(1, bins) / bins
    cuts = np.unique(np.interp(wanted, below, np.arange(1, len(values))).round().astype(np.intp))
    return Sensor(number, "bins", tuple(values[[0, *cuts, -1]].tolist()))


@kernel
def _read(numbers: Floats, sensors: np.ndarray, marks: Floats, readings: np.ndarray) -> int:
    """Fill `readings`. Gives the flat place of a number that has no reading, or -1."""
    for row in range(len(numbers)):
        for place in range(len(sensors)):
            value, kind = numbers[row, sensors[place, 0]], sensors[place, 1]
            first, last = sensors[place, 2], sensors[place, 3] - 1
            if kind == _NUMBERED:
                if not marks[first] <= value <= marks[last] or value % 1:
                    return row * len(sensors) + place
                readings[row, place] = value - marks[first]
                continue
            if kind == _BINS and np.isnan(value):
                return row * len(sensors) + place
            reading = 0
            for mark in range(first + 1, last + (kind == _VALUES)):
                reading += marks[mark] <= value
            is_other = kind == _VALUES and marks[first + reading] != value
            readings[row, place] = last - first + 1 if is_other else reading
    return -1
