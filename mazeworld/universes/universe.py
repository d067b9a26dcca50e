"""A probability distribution over patterns of bits."""

from collections.abc import Mapping
from functools import cached_property
from html import escape
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST_BITS = 16
_MOST_LISTED = 16
# Lets through a table that was rounded to three places, but not one with a row left out.
_SUM_TOLERANCE = 0.002


class Universe:
    """An immutable distribution over patterns of bits. Pattern `i` is `i` written in binary.

    Args:
        probabilities: An array of shape (2**bits,), or a mapping from patterns to probabilities
            in which missing patterns have probability 0. There may be up to 16 bits.
        name: The name that results and plots use.
        columns: How many bits go in a row when a pattern is pictured. The default is all.

    Example:
        >>> Universe({"01": 0.3, "10": 0.7}).probabilities.tolist()
        [0.0, 0.3, 0.7, 0.0]
    """

    def __init__(
        self,
        probabilities: ArrayLike | Mapping[str, float],
        name: str = "universe",
        columns: int | None = None,
    ) -> None:
        try:
            if isinstance(probabilities, Mapping):
                table = _dense_table(probabilities)
            else:
                table = np.array(probabilities, dtype=np.float64)
        except TypeError as error:
            raise ValueError(f"the probabilities must be numbers: {error}") from None
        self.bits = table.size.bit_length() - 1
        if table.ndim != 1 or self.bits < 1 or table.size != 2**self.bits:
            raise ValueError(f"a universe needs 2, 4, 8, ... probabilities, not {table.shape}")
        check_width(self.bits)
        if len(wrong := table[~((table >= 0) & (table <= 1))]):
            raise ValueError(f"a probability lies between 0 and 1, and {wrong[0]:g} does not")
        if abs(table.sum() - 1) > _SUM_TOLERANCE:
            raise ValueError(f"the probabilities sum to {table.sum():.6g}, not 1")
        if columns is not None and (columns not in range(1, self.bits + 1) or self.bits % columns):
            raise ValueError(f"{self.bits} bits do not fill rows of {columns!r} columns")
        self.probabilities: NDArray[np.float64] = table / table.sum()
        self.probabilities.flags.writeable = False
        self.name = name
        self.columns = columns or self.bits

    @classmethod
    def from_samples(cls, samples: ArrayLike, name: str = "samples") -> Self:
        """Return the universe in which each pattern has its relative frequency in the samples.

        Args:
            samples: Zeros and ones, with shape (samples, bits).
            name: The universe's name.
        """
        rows = np.asarray(samples)
        if rows.ndim != 2 or not rows.size or not np.isin(rows, (0, 1)).all():
            raise ValueError("samples must be a table of 0 and 1, with one sample in each row")
        check_width(rows.shape[1])
        numbers = np.ravel_multi_index(tuple(rows.T.astype(np.uint8)), (2,) * rows.shape[1])
        return cls(np.bincount(numbers, minlength=2 ** rows.shape[1]) / len(rows), name)

    @cached_property
    def patterns(self) -> NDArray[np.uint8]:
        """The bits of every pattern, possible or not, with shape (2**bits, bits)."""
        patterns = all_patterns(self.bits)
        patterns.flags.writeable = False
        return patterns

    @cached_property
    def possible(self) -> NDArray[np.intp]:
        """The indices of the patterns whose probability is above 0."""
        return np.flatnonzero(self.probabilities)

    def label(self, pattern: int) -> str:
        """The bits of the pattern with the number `pattern`, as text."""
        return format(pattern, f"0{self.bits}b")

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """Sample `count` patterns with `rng`, and return their indices, with shape (count,)."""
        return self.possible[self._cumulative.searchsorted(rng.random(count), side="right")]

    def look(self, count: int, seed: int | np.random.Generator = 0) -> NDArray[np.uint8]:
        """Sample patterns independently.

        Args:
            count: How many to sample.
            seed: A seed, or the random generator to use.

        Returns:
            Their bits, with shape (count, bits).
        """
        return self.patterns[self.draw(count, np.random.default_rng(seed))]

    @cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        return self.probabilities[self.possible].cumsum()[:-1]

    def __repr__(self) -> str:
        return f"<Universe {self.name!r}: {len(self.possible)} of {2**self.bits} patterns>"

    def __str__(self) -> str:
        rows = [f"{label:<{self.bits}}  {p}" for label, p in self._listing()]
        return "\n".join([repr(self)[1:-1], *rows])

    def _repr_html_(self) -> str:
        rows = "".join(f"<tr><td>{label}</td><td>{p}</td></tr>" for label, p in self._listing())
        return (
            f'<p class="tex2jax_ignore mathjax_ignore"><b>{escape(repr(self)[1:-1])}</b></p>'
            '<table style="margin-left:0"><thead><tr><th>pattern</th><th>probability</th></tr>'
            f"</thead><tbody>{rows}</tbody></table>"
        )

    def _listing(self) -> list[tuple[str, str]]:
        """The likeliest patterns with their probabilities, and all others as one."""
        table = self.probabilities
        order = self.possible[np.argsort(-table[self.possible], kind="stable")]
        rows = [(self.label(each), f"{table[each]:.4g}") for each in order[:_MOST_LISTED]]
        if len(rest := order[_MOST_LISTED:]):
            rows.append((f"{len(rest):,} more", f"{table[rest].sum():.4g}"))
        return rows


def all_patterns(bits: int) -> NDArray[np.uint8]:
    """Every pattern of this many bits in counting order, with shape (2**bits, bits)."""
    return np.indices((2,) * bits, dtype=np.uint8).reshape(bits, -1).T.copy()


def _dense_table(probabilities: Mapping[str, float]) -> NDArray[np.float64]:
    first = next(iter(probabilities), "")
    for pattern in probabilities or [first]:
        if not isinstance(pattern, str) or set(pattern) - {"0", "1"} or not pattern:
            raise ValueError(f"a pattern is text of 0 and 1, such as '011', not {pattern!r}")
        if len(pattern) != len(first):
            raise ValueError(f"the patterns {first} and {pattern} differ in length")
    check_width(len(first))
    table = np.zeros(2 ** len(first))
    table[[int(pattern, 2) for pattern in probabilities]] = list(probabilities.values())
    return table


def check_width(bits: int) -> None:
    """Raise ValueError if a universe cannot have this many bits."""
    if bits > MOST_BITS:
        raise ValueError(f"a universe has at most {MOST_BITS} bits, and this one has {bits}")
