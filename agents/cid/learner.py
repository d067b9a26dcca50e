"""Cid (Rose 2013): a Boltzmann machine trained by persistent contrastive divergence.

The paper's words are kept. A *look* is a training sample, a *day* is one batch of looks, a *lesson*
is one gradient step, and a *dream* is a sample from the model's own Gibbs chains.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from measures.checks import Floats, positive, whole_number

from ..archive import FilePath, read_archive, write_archive
from .exact import correlations, with_bias
from .gibbs import Bits
from .machine import Machine, Seed, bits, one_thread

_CHAINS = 1024
_CLAMPED_SWEEPS = 8
_MAX_TEMP = 1e250  # The weights are of this size, and must not overflow.
# Without weight decay, the weights grow until no chain can leave its current pattern.
_WEIGHT_DECAY = 1e-4
_MOMENTUM, _SQUARES_DECAY, _GRADIENT_FLOOR = 0.8, 0.9, 3e-4
_STATE = ("parameters", "_mean", "_square", "_chains")


@dataclass(frozen=True)
class Schedule:
    """Cid's training settings."""

    lessons: int = 10
    """The gradient steps in one day. Each uses its own share of the day's looks."""
    rate: float = 0.025
    """The initial learning rate: about how far one step moves a weight, divided by temperature."""
    settling: float = 14.0
    """The rate on day d is rate / (1 + (d / settling)**2)."""
    sweeps: int = 5
    """The Gibbs sweeps that each of the 1,024 persistent chains takes in one gradient step."""

    def __post_init__(self) -> None:
        for name in ("lessons", "sweeps"):
            object.__setattr__(self, name, whole_number(getattr(self, name), name, 1))
        for name in ("rate", "settling"):
            object.__setattr__(self, name, positive(getattr(self, name), name))


class Cid(Machine):
    """A Boltzmann machine that learns a distribution over binary patterns.

    The gradient is the correlations with the visible units clamped to the data, minus the
    correlations when running free. The random initial weights and all updates scale with the
    temperature, so learning is the same at any temperature.

    Args:
        layers: The sizes of the visible group and the two hidden groups.
        temperature: The positive number that divides the energy.
        schedule: The training settings. The default is `Schedule()`.
        seed: A seed or a random generator.

    Example:
        >>> cid = Cid(layers=(1, 4, 4))
        >>> cid.learn([[0], [1], [1], [1]])
        >>> probabilities = cid.distribution()
    """

    def __init__(
        self,
        layers: Sequence[int] = (1, 4, 4),
        temperature: float = 1.0,
        *,
        schedule: Schedule | None = None,
        seed: Seed = 0,
    ) -> None:
        super().__init__(layers, temperature)
        if self.temperature > _MAX_TEMP:
            raise ValueError(f"temperature must be at most {_MAX_TEMP:g}, not {temperature:g}")
        self.schedule = schedule or Schedule()
        self.days = 0
        self._rng = np.random.default_rng(np.random.default_rng(seed).integers(2**63))
        outer_units = self.layers[0] + self.layers[2]
        spread = 2 * self.temperature / np.sqrt(outer_units)
        self.parameters = _from_centred(self._rng.normal(0, spread, self.parameters.shape))
        self._lessons = 0
        self._mean, self._square = np.zeros((2, *self.parameters.shape))
        self._chains = self._rng.integers(2, size=(outer_units, _CHAINS), dtype=np.uint8)

    @one_thread()
    def learn(self, looks: ArrayLike) -> None:
        """Train for one day, using Gibbs sampling.

        Args:
            looks: The day's samples: zeros and ones, shape (looks, visible).
        """
        seen = bits(looks, self.layers[0], "looks")
        lessons, rng = self.schedule.lessons, self._rng
        for lesson in range(lessons):
            # A strided slice makes sorted samples work as well as shuffled ones.
            share = seen[lesson % len(seen) :: lessons]
            outer = np.empty((len(self._chains), len(share)), np.uint8)
            outer[: self.layers[0]] = share.T
            outer[self.layers[0] :] = rng.random((self.layers[2], len(share))) < 0.5
            on_data = correlations(self._run(outer, _CLAMPED_SWEEPS, rng, clamped=True), outer)
            free_middle = self._run(self._chains, self.schedule.sweeps, rng, clamped=False)
            contrast = on_data - correlations(free_middle, self._chains)
            contrast[:-1, :-1] -= _WEIGHT_DECAY * self._couplings()[:-1, :-1]
            self._resample(free_middle, self._adam_step(contrast))
        self.days += 1

    @one_thread()
    def learn_exactly(self, probabilities: ArrayLike) -> None:
        """Train for one day, using exact expectations.

        Args:
            probabilities: The true distribution over patterns, shape (2**visible,).
        """
        for _ in range(self.schedule.lessons):
            self._adam_step(self._exact_contrast(probabilities))
        self.days += 1

    def dream(self, count: int = 1, sweeps: int = 100, *, seed: Seed = 0) -> Bits:
        """Sample from the model by continuing copies of its persistent chains. Cid is unchanged.

        Args:
            count: The number of samples.
            sweeps: The Gibbs sweeps for each sample.
            seed: A seed or a random generator.

        Returns:
            The states of all units, shape (count, units).
        """
        rng, (visible, first, _) = np.random.default_rng(seed), self.layers
        outer = self._chains.T[rng.integers(_CHAINS, size=whole_number(count, "count", 1))]
        # The first hidden group is drawn first, so its values here do not matter.
        return self.gibbs(np.insert(outer, [visible] * first, 0, axis=1), sweeps, seed=rng)

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Save the whole training state, so that a loaded copy continues identically.

        Args:
            path: The .npz file to write.
            overwrite: Whether to replace an existing file.
        """
        settings = {
            "layers": self.layers,
            "temperature": float(self.temperature),
            "schedule": asdict(self.schedule),
            "days": self.days,
            "lessons": self._lessons,
            "random": self._rng.bit_generator.state,
        }
        arrays = {name.lstrip("_"): getattr(self, name) for name in _STATE}
        write_archive(path, "Cid", settings, arrays, overwrite=overwrite)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Return the Cid that `save` wrote to `path`."""
        settings, arrays = read_archive(path, "Cid")
        try:
            schedule = Schedule(**settings["schedule"])
            cid = cls(settings["layers"], settings["temperature"], schedule=schedule)
            cid.days = whole_number(settings["days"], "days", 0)
            cid._lessons = whole_number(settings["lessons"], "lessons", 0)
            cid._rng.bit_generator.state = settings["random"]
            for name in _STATE:
                saved, ours = arrays[name.lstrip("_")], getattr(cid, name)
                if saved.shape != ours.shape or not np.isfinite(saved).all():
                    raise ValueError(f"its {name.lstrip('_')} array does not fit its brain")
                np.copyto(ours, saved, casting="safe")
            bits(cid._chains, _CHAINS, "its chains")
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is a damaged Cid: {error}") from None
        return cid

    def _adam_step(self, contrast: Floats) -> Floats:
        """One step of Adam (Kingma and Ba 2015), taken as if the units were -1/2 and +1/2."""
        contrast[:-1] -= contrast[-1] / 2
        contrast[:, :-1] -= contrast[:, -1:] / 2
        self._lessons += 1
        self._mean += (1 - _MOMENTUM) * (contrast - self._mean)
        self._square += (1 - _SQUARES_DECAY) * (contrast**2 - self._square)
        size = np.sqrt(self._square / (1 - _SQUARES_DECAY**self._lessons)) + _GRADIENT_FLOOR
        rate = self.schedule.rate / (1 + (self.days / self.schedule.settling) ** 2)
        step = _from_centred(rate * self._mean / size)
        self.parameters += self.temperature * step
        return step

    def _resample(self, middle: Bits, step: Floats) -> None:
        """Resample the chains in proportion to how much more likely `step` made their states.

        Chains rarely move between distant patterns. Without resampling they would lag behind the
        weights, and the weights would oscillate.
        """
        gains = (with_bias(middle) * (step @ with_bias(self._chains))).sum(axis=0)
        shares = np.exp(gains - gains.max()).cumsum()
        marks = (np.arange(_CHAINS) + self._rng.random()) * shares[-1] / _CHAINS
        self._chains = self._chains.take(np.searchsorted(shares[:-1], marks), axis=1)


def _from_centred(centred: Floats) -> Floats:
    """The parameters for units of 0 and 1 that act as `centred` does for units of -1/2 and 1/2."""
    parameters = centred.copy()
    parameters[:-1, -1] -= centred[:-1, :-1].sum(axis=1) / 2
    parameters[-1, :-1] -= centred[:-1, :-1].sum(axis=0) / 2
    parameters[-1, -1] = 0
    return parameters
