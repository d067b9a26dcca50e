"""Reading any torch module. It is left as it was found: no hooks, and each part in its own mode."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import Floats, whole_number
from ._layers import Singles
from .extra import require
from .scores import deep_ensemble

if TYPE_CHECKING:
    from torch import Tensor, nn


def activations(
    model: nn.Module,
    inputs: Any,
    layers: Iterable[str],
    *,
    batch_size: int = 256,
    pool: Callable[[Any], Tensor] | None = None,
) -> dict[str, Singles]:
    """The outputs (examples, units) of the named layers, from one pass in evaluation mode.

    Names are those of `model.named_modules()`, where "" is the model itself. `inputs` is an array,
    a tensor, or an iterable of batches such as a DataLoader, whose labels are ignored. Feature
    maps are averaged over space. `pool` reduces any other output that is not yet (examples,
    units): for tokens, `lambda output: output.mean(1)`.
    """
    with _evaluating(model), ExitStack() as hooks:
        modules = dict(model.named_modules(remove_duplicate=False))
        found: dict[str, list[Singles]] = {
            name: [] for name in ([layers] if isinstance(layers, str) else layers)
        }
        for name, outputs in found.items():
            if name not in modules:
                known = ", ".join(list(modules)[1:31]) + (", ..." if len(modules) > 31 else "")
                raise ValueError(f"the model has no layer {name!r}; it has {known}")
            keep = partial(_keep, name, outputs, pool)
            hooks.enter_context(modules[name].register_forward_hook(keep))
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
    """The top class's mean probability over several passes with dropout on. `model` gives logits.

    The layers before the first dropout give the same output in every pass. To save their time,
    hand in only the rest of the model, with their `activations` as the inputs.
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
    """Seed torch for a block, and put its random state back afterwards."""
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
    """Batches on the model's device, with its type of float."""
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


def _keep(
    name: str,
    outputs: list[Singles],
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
