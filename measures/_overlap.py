"""Puts a second core to work. The kernels and zlib release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_halves(work: Callable[[Item], Result], items: list[Item], worthwhile: bool) -> list[Result]:
    """`work` on each item. If a thread is `worthwhile`, it takes the first half."""
    if not worthwhile or len(items) < 2:
        return [work(item) for item in items]
    half = len(items) // 2
    # A thread for each call, because one that was kept would not survive a fork.
    with ThreadPoolExecutor(1) as helper:
        first = helper.submit(lambda: [work(item) for item in items[:half]])
        second = [work(item) for item in items[half:]]
        return first.result() + second
