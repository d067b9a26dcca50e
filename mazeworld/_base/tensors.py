"""Takes torch's tensors without importing torch."""

from typing import Any


def without_tensors(value: Any) -> Any:
    """A tensor, on any device and of any type, as an array; a list of tensors as a list of arrays.

    Anything else is given back as it is.
    """
    if hasattr(type(value), "detach"):
        tensor = value.detach().cpu()
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    if isinstance(value, list | tuple) and value and hasattr(type(value[0]), "detach"):
        return [without_tensors(part) for part in value]
    return value
