"""Activations and confidence scores of a network, and the AUROC of any score.

A torch module is left unchanged: hooks are removed, and each submodule gets its mode back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ..checks import Floats, require, whole_number
from ..statistics import Interval, improvement
from .gaussians import Floats32

if TYPE_CHECKING:
    from torch import Tensor, nn


def activations(
    model: nn.Module,
    inputs: Any,
    layers: Iterable[str],
    *,
    batch_size: int = 256,
    pool: Callable[[Any], Tensor] | None = None,
) -> dict[str, Floats32]:
    """Record the outputs of some layers, in one pass in evaluation mode.

    Args:
        model: The network.
        inputs: An array, a tensor, or an iterable of batches such as a DataLoader, whose labels are
            ignored.
        layers: Names from `model.named_modules()`, where "" is the model itself.
        batch_size: The batch size for an array or a tensor.
        pool: Reduces an output to (examples, units): for tokens, `lambda output: output.mean(1)`.
            Without it, feature maps are averaged over space.

    Returns:
        For each layer's name, an array (examples, units).
    """
    with _evaluating(model), ExitStack() as hooks:
        modules = dict(model.named_modules(remove_duplicate=False))
        names = [layers] if isinstance(layers, str) else layers
        found: dict[str, list[Floats32]] = {name: [] for name in names}
        for name, outputs in found.items():
            if name not in modules:
                known = ", ".join(list(modules)[1:31]) + (", ..." if len(modules) > 31 else "")
                raise ValueError(f"the model has no layer {name!r}; it has {known}")
            record = partial(_record_output, name, outputs, pool)
            hooks.enter_context(modules[name].register_forward_hook(record))
        for done, batch in enumerate(_batches(model, inputs, batch_size)):
            model(batch)
            for name, outputs in found.items():
                if (calls := len(outputs) - done) != 1:
                    raise ValueError(
                        f"layer {name!r} runs {calls} times in a pass; choose one that runs once"
                    )
    return {name: np.concatenate(outputs) for name, outputs in found.items()}


def mc_dropout(
    model: nn.Module, inputs: Any, passes: int = 50, *, batch_size: int = 256, seed: int = 0
) -> Floats:
    """Score inputs by Monte Carlo dropout.

    The layers before the first dropout give the same output in every pass. To save time, pass only
    the rest of the model, with their `activations` as the inputs.

    Args:
        model: A network that has a dropout module and returns logits.
        inputs: An array, a tensor, or an iterable of batches.
        passes: How many forward passes to average.
        batch_size: The batch size for an array or a tensor.
        seed: Seeds the dropout masks. torch's own random state is restored.

    Returns:
        Shape (examples,): the highest mean probability of any class.
    """
    whole_number(passes, "passes", 1)
    with _evaluating(model):
        import torch

        dropouts = [
            m for m in model.modules() if isinstance(m, torch.nn.modules.dropout._DropoutNd)
        ]
        if not dropouts:
            raise ValueError("MC dropout needs a model with a dropout module, such as nn.Dropout")
        for dropout in dropouts:
            dropout.train()
        with seeded(seed):
            # A copy for each pass, as the first layer may work in place.
            scores = [
                deep_ensemble([model(batch.clone()).float().cpu().numpy() for _ in range(passes)])
                for batch in _batches(model, inputs, batch_size)
            ]
    return np.concatenate(scores)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch with `seed` for a block, and restore its random state afterwards."""
    import torch

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@contextmanager
def _evaluating(model: nn.Module) -> Iterator[None]:
    require("torch", "torch")
    import torch

    if not isinstance(model, torch.nn.Module):
        raise ValueError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, training in modes.items():
            module.training = training


def _batches(model: nn.Module, inputs: Any, size: int) -> Iterator[Tensor]:
    """Yield batches on the model's device, with its float dtype."""
    import torch

    if isinstance(inputs, np.ndarray | torch.Tensor):
        whole, step = inputs, whole_number(size, "batch_size", 1)
        inputs = (whole[start : start + step] for start in range(0, len(whole), step))
    like = next((p for p in model.parameters() if p.is_floating_point()), torch.empty(0))
    batch = None
    for item in inputs:
        batch = item[0] if isinstance(item, list | tuple) else item
        batch = torch.as_tensor(batch.copy() if isinstance(batch, np.ndarray) else batch)
        if batch.ndim == 0:
            raise ValueError("inputs must be an array, a tensor or batches, not a list of examples")
        yield batch.to(like.device, like.dtype if batch.is_floating_point() else None)
    if batch is None:
        raise ValueError("there are no inputs")


def _record_output(
    name: str,
    outputs: list[Floats32],
    pool: Callable[[Any], Tensor] | None,
    _module: nn.Module,
    _inputs: Any,
    output: Any,
) -> None:
    axes = getattr(output, "ndim", 0)
    if pool and axes != 2:
        output = pool(output)
    elif axes > 3:  # Three axes could be channels by time or tokens by units, so those need `pool`.
        output = output.mean(tuple(range(2, axes)))
    if getattr(output, "ndim", 0) != 2:
        what = f"shape {tuple(output.shape)}" if hasattr(output, "shape") else type(output).__name__
        raise ValueError(f"layer {name!r} gives {what}; pass a pool that makes (examples, units)")
    outputs.append(output.float().cpu().numpy().copy())  # An in-place ReLU may come next.


def max_softmax(logits: ArrayLike) -> Floats:
    """Score inputs by the maximum softmax probability.

    Args:
        logits: Shape (examples, classes).

    Returns:
        Shape (examples,).
    """
    return deep_ensemble(_finite(logits, "logits", "examples", "classes")[None])


def deep_ensemble(logits: ArrayLike) -> Floats:
    """Score inputs by the confidence of an ensemble.

    Args:
        logits: Shape (networks, examples, classes).

    Returns:
        Shape (examples,): the highest mean probability of any class.
    """
    values = _finite(logits, "logits", "networks", "examples", "classes")
    return softmax(values, axis=-1).mean(axis=0).max(axis=-1)


def auroc(
    familiar: ArrayLike, unfamiliar: ArrayLike, *, resamples: int = 1000, seed: int = 0
) -> Interval:
    """The area under the ROC curve: how often a familiar example outscores an unfamiliar one.

    Args:
        familiar: Shape (examples,): the scores of in-distribution examples.
        unfamiliar: The scores of out-of-distribution examples.
        resamples: The number of bootstrap resamples.
        seed: Seeds the bootstrap.

    Returns:
        The area, with its 95% interval.
    """
    inside = _finite(familiar, "familiar", "examples")
    outside = _finite(unfamiliar, "unfamiliar", "examples")
    return improvement(inside, outside, resamples=resamples, seed=seed)


def _finite(values: ArrayLike, name: str, *axes: str) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != len(axes) or array.size == 0:
        raise ValueError(f"{name} must have shape ({', '.join(axes)}), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array
