"""Running users' code: importing their files, and reporting their errors as theirs."""

import hashlib
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

from .._base.inputs import note_input
from .interrupts import caused_by_interrupt
from .randomness import GlobalGenerators


class AgentError(ValueError):
    """An agent raised an exception, or broke the interface."""


@contextmanager
def as_agent_error(
    label: str, role: str = "agent", kind: type[AgentError] = AgentError
) -> Iterator[None]:
    """Report whatever the user's code raises as this agent's fault, with where it happened."""
    try:
        yield
    except AgentError:
        raise
    except (Exception, SystemExit) as error:
        if caused_by_interrupt(error):
            raise KeyboardInterrupt from None
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not _is_library(frame.filename)]
        where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
        raise kind(f"{role} {label} raised {type(error).__name__}: {error}{where}") from error


def import_file(path: Path) -> ModuleType:
    note_input(path)
    return _import(path.resolve(), path.read_bytes())


@cache
def _import(path: Path, source: bytes) -> ModuleType:
    """Run the file once for each content, with its neighbours importable, as for a script."""
    module = ModuleType(f"{path.stem}_{hashlib.sha256(source).hexdigest()[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Every run shares the module, so what it draws as it loads must not depend on which came first.
    with as_agent_error(str(path.name), "file"), GlobalGenerators(0).in_use():
        exec(compile(source, path, "exec"), vars(module))
    return module


def users_modules() -> list[ModuleType]:
    """The modules that are loaded from outside Python, the installed packages and mazeworld."""
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and vars(module).get("__name__") == name
        and not _is_library(vars(module).get("__file__") or os.__file__)
    ]


@cache
def _is_library(filename: str) -> bool:
    root, path = Path(__file__).parents[2], Path(filename)
    ours = [root / package for package in ("mazeworld", "agents", "measures")]
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_installed or any(map(path.is_relative_to, [*ours, Path(os.__file__).parent]))
