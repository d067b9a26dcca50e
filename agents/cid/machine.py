"""A Boltzmann machine in three groups: visible units, a first hidden group and a second."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from measures.checks import Floats, positive, whole_number
from measures.distributions import distributions

from .exact import Enumeration
from .gibbs import Bits, run_chains

MAX_UNITS = 4096
Seed = int | np.random.Generator | np.random.SeedSequence

# At this ratio of weight to temperature, sampling is deterministic and sums still fit in a float32.
_MAX_RATIO = 1e30


@cache
def _controller() -> ThreadpoolController:
    # numba uses SciPy's BLAS, which must be loaded before the controller can find it.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread.

    The matrix products here are many and small. Threads gain little on them, and on a busy machine
    they mostly wait for each other.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield


class Machine:
    """A Boltzmann machine with binary units in three groups.

    A state's probability is proportional to exp(-E / temperature), where -E = visible @ U @ first +
    first @ W @ second + biases @ units. A state lists the visible units, then the first hidden
    group, then the second. Pattern `i` of the visible units is `i` written in binary. `weights` and
    `biases` can be changed in place.

    Args:
        layers: The sizes of the visible group and the two hidden groups.
        temperature: The positive number that divides the energy.
    """

    def __init__(self, layers: Sequence[int] = (1, 4, 4), temperature: float = 1.0) -> None:
        if np.ndim(layers) != 1 or len(layers) != 3:
            raise ValueError(f"layers must be three sizes, such as (1, 4, 4), not {layers!r}")
        self.layers = visible, first, second = (
            whole_number(layers[0], "the number of visible units", 1, MAX_UNITS),
            whole_number(layers[1], "the size of the first hidden group", 1, MAX_UNITS),
            whole_number(layers[2], "the size of the second hidden group", 0, MAX_UNITS),
        )
        self.temperature = positive(temperature, "temperature")
        self.parameters: Floats = np.zeros((first + 1, visible + second + 1))
        """[[U.T, W, first biases], [visible biases, second biases, 0]]: a bias is the weight to
        one more unit, which is always on."""

    @property
    def weights(self) -> tuple[Floats, Floats]:
        """U, of shape (visible, first), and W, of shape (first, second)."""
        visible = self.layers[0]
        return self.parameters[:-1, :visible].T, self.parameters[:-1, visible:-1]

    @property
    def biases(self) -> tuple[Floats, Floats, Floats]:
        """The biases of the visible units, of the first hidden group and of the second."""
        visible, last_row = self.layers[0], self.parameters[-1]
        return last_row[:visible], self.parameters[:-1, -1], last_row[visible:-1]

    @one_thread()
    def distribution(self) -> Floats:
        """The exact probability of each of the 2**visible patterns."""
        return Enumeration(self._couplings(), self.layers[0]).visible

    @one_thread()
    def gradient(self, probabilities: ArrayLike) -> Floats:
        """Compute the exact gradient of KL(probabilities || distribution).

        Args:
            probabilities: The target distribution over patterns, shape (2**visible,).

        Returns:
            An array shaped like `parameters`.
        """
        return -self._exact_contrast(probabilities) / self.temperature

    @one_thread()
    def gibbs(
        self, states: ArrayLike, sweeps: int = 1, *, seed: Seed = 0, clamped: bool = False
    ) -> Bits:
        """Run Gibbs sampling from the given states.

        Args:
            states: Zeros and ones, shape (chains, units).
            sweeps: How many times each unit is drawn.
            seed: A seed or a random generator.
            clamped: Whether the visible units keep their values.

        Returns:
            The new states, shape (chains, units).
        """
        units = bits(states, sum(self.layers), "states").T
        visible, first, _ = self.layers
        in_middle = slice(visible, visible + first)
        outer = np.ascontiguousarray(np.delete(units, in_middle, axis=0))
        sweeps = whole_number(sweeps, "sweeps", 1)
        middle = self._run(outer, sweeps, np.random.default_rng(seed), clamped)
        return np.concatenate([outer[:visible], middle, outer[visible:]]).T

    def _run(self, outer: Bits, sweeps: int, rng: np.random.Generator, clamped: bool) -> Bits:
        """Advance the chains `outer`, shape (units, chains), in place. Return their middle
        units.
        """
        middle = np.empty((self.layers[1], outer.shape[1]), np.uint8)
        couplings = self._couplings().astype(np.float32)
        key = rng.integers(2**64, dtype=np.uint64)
        run_chains(couplings, middle, outer, self.layers[0] if clamped else 0, sweeps, key)
        return middle

    def _exact_contrast(self, probabilities: ArrayLike) -> Floats:
        """The correlations when clamped to `probabilities`, minus those when running free."""
        wanted, patterns = distributions(probabilities, "probabilities"), 2 ** self.layers[0]
        if wanted.shape != (patterns,):
            raise ValueError(f"probabilities must have shape ({patterns},), not {wanted.shape}")
        states = Enumeration(self._couplings(), self.layers[0])
        return states.correlations(wanted / wanted.sum() - states.visible)

    def _couplings(self) -> Floats:
        """Return the parameters divided by the temperature."""
        largest = np.abs(self.parameters).max()
        if not np.isfinite(largest):
            raise ValueError("the weights and biases must all be finite")
        temperature = positive(self.temperature, "temperature")
        return self.parameters / max(temperature, largest / _MAX_RATIO)


def bits(values: ArrayLike, width: int, name: str) -> NDArray[np.uint8]:
    """Return `values` as uint8, if they are rows of `width` zeros and ones. Errors call it
    `name`.
    """
    rows = np.asarray(values)
    if rows.ndim != 2 or rows.shape[1] != width or not len(rows):
        raise ValueError(f"{name} must have shape (1 or more, {width}), not {rows.shape}")
    ones = rows == 1
    if not (ones | (rows == 0)).all():
        raise ValueError(f"{name} must hold only 0 and 1")
    return ones.view(np.uint8)
