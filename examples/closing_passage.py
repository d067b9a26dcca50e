"""A passage closes, and no agent is told. Who notices, and how soon do they relearn?

The counters get one past step, so that they know enough to have something to lose.
"""

from mazeworld import lab

OPEN = """
...
.#.
>..
.##
"""
CLOSED = """
#..
.#.
>..
.##
"""
AGENTS = ["count", "count:forget=0.03", "clones", "mapper"]
CLOSING, STEPS = 8000, 12_000

print(f"Memory gain, with a passage closing at step {CLOSING:,} of {STEPS:,}:")
print(f"{'agent':18}{'before':>8}{'just after':>12}{'at the end':>12}  half made up")
for agent in AGENTS:
    result = lab.run(OPEN, agent, STEPS, exam="walks", memory=1, changes={CLOSING: CLOSED})
    (change,), (event,) = result.changes, result.log.events
    before, after, end = (score.memory_gain for score in (event.before, event.after, result.final))
    recovery = "never" if change.recovery is None else f"within {change.recovery:,} steps"
    print(f"{agent:18}{before:8.2f}{after:12.2f}{end:12.2f}  {recovery}")
