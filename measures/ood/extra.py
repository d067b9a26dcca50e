"""The message for a missing `eci` extra."""

from importlib import import_module


def require(module: str, package: str) -> None:
    """Import `module`, or say how to install the `package` that holds it."""
    try:
        import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"this needs {package}, which is part of the eci extra; "
            'in mazeworld\'s folder, run: pip install ".[eci]"'
        ) from error
