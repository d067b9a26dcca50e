"""Gamez holds that earning reward and being intelligent are different things. Are they?

All three agents predict by counting, and differ only in where they choose to go.
"""

from mazeworld import lab

comparison = lab.compare(["t", "u", "s", "x"], ["count", "curious", "qlearning"], 2000, seeds=30)
print(comparison, end="\n\n")

richest = max(comparison.ranking, key=lambda standing: standing.figures["reward"].value)
wisest = comparison.ranking[0]
if richest.rank == 1:
    print("These runs do not show reward and intelligence coming apart.")
else:
    reward, pc_star = (
        richest.figures[name].value / wisest.figures[name].value for name in ("reward", "pc_star")
    )
    print(
        f"They come apart: {richest.agent} earns {reward:.1f} times the reward of {wisest.agent}, "
        f"with {pc_star:.0%} of its Þc*."
    )
