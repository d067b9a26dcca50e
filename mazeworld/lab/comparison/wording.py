"""A comparison in tables and sentences, for the terminal and the report alike."""

import math

from measures import Interval

from ..report.tables import Table, number
from .analysis import Analysis, Standing
from .trial import TARGET_SKILL, TUNING_STEPS

PLACEHOLDERS = (
    "ECI's human constants are its paper's placeholders, not measurements: compare ECI* only "
    "between agents, at equal steps."
)


def tables(analysis: Analysis, title: str, *, neighbours_only: bool) -> list[Table]:
    """The main tables. With `neighbours_only`, each agent is set against the next alone."""
    if not analysis.ranking:
        return []
    found = [_overall_table(analysis, title)]
    if len(analysis.design.places) > 1:
        found.append(_maze_table(analysis))
    if len(analysis.ranking) > 1:
        found.append(_improvement_table(analysis, neighbours_only))
    if analysis.design.held_out:
        found.append(_transfer_table(analysis))
    return found


def headline(analysis: Analysis) -> str:
    design = analysis.design
    kinds = {place.noun for place in design.places}
    places = _count(len(design.places), kinds.pop() if len(kinds) == 1 else "world")
    counts = (
        f"{_count(len(design.agents), 'agent')} × {places} × {_count(len(design.seeds), 'seed')}"
    )
    way = " in each, one agent carried through all" if design.carry else ""
    return f"{counts}, {design.steps:,} steps{way}"


def verdict(analysis: Analysis) -> str:
    ranking = analysis.ranking
    if analysis.winner:
        claim = f"{analysis.winner} is ahead of every other agent by Þc*."
        for (one, other), probability in analysis.improvements.items():
            if one == analysis.winner and probability.low <= 0.5:
                return (
                    f"{claim} Its lead comes from some of the mazes: in one picked at random, it "
                    f"beats {other} with probability {probability.value:.2f}."
                )
        return claim
    if len(ranking) < len(analysis.design.agents):
        return "No winner is claimed, as not every agent finished its runs."
    if len(ranking) == 1:
        return "There is no other agent to compare with."
    close = [standing.agent for standing in ranking if standing.rank == 1]
    if len(close) < 2:
        return f"No winner: the evidence does not put {ranking[0].agent} ahead of every other."
    return f"No winner: the evidence does not separate {', '.join(close[:-1])} and {close[-1]}."


def caveats(analysis: Analysis) -> list[str]:
    design = analysis.design
    every = design.settings.every
    sparse = [f"Every agent was measured every {every:,} steps."] if every != 1 else []
    unmoved = [
        f"{agent} ran the same with every seed, so its interval says nothing about chance. If it "
        "is meant to be random, give it the run's rng."
        for agent in analysis.unmoved_by_seeds()
    ]
    papers = [design.exam.paper(place, design.seeds[0]) for place in design.places]
    return sparse + unmoved + [paper.note for paper in papers if paper.note]


def ranking_table(title: str, standings: list[Standing], note: str = "") -> Table:
    timed = bool(standings) and "reward" in standings[0].figures
    headers = ["rank  agent", "Þc*", "95% interval", "Þc", "skill"]
    headers += ["peak Þf*", f"steps to {TARGET_SKILL}", "reward"] * timed
    rows = []
    for standing in standings:
        figures = standing.figures
        row = [f"{standing.rank:<4}  {standing.agent}", *_with_bounds(figures["pc_star"], 2)]
        row += [number(figures["pc"].value), number(figures["skill"].value, 3)]
        if timed:
            row += [number(figures["peak_pf_star"].value, 3), _steps(standing)]
            row += [number(figures["reward"].value, 1)]
        rows.append(row)
    return Table(title, headers, rows, note)


def _overall_table(analysis: Analysis, title: str) -> Table:
    note = (
        f"The oracle's Þc* is {analysis.ceiling:,.2f}. Figures are interquartile means over seeds; "
        "steps are the median, with how many runs got there. Peak Þf* misses what is learnt in "
        f"the first {analysis.design.settings.half_window:,} steps, half its window. An agent's "
        "rank drops only for each agent that the evidence puts ahead of it."
    )
    return ranking_table(title, analysis.ranking, note)


def _maze_table(analysis: Analysis) -> Table:
    order = [standing.agent for standing in analysis.ranking]
    rows = []
    for place in analysis.design.places:
        scores = {s.agent: s.figures["pc_star"].value for s in analysis.by_maze[place.name]}
        rows.append(
            [
                place.name,
                *(number(scores[a]) for a in order),
                number(analysis.design.oracle(place).pc_star),
            ]
        )
    return Table("Þc* in each maze", ["", *order, "ceiling"], rows)


def _improvement_table(analysis: Analysis, neighbours_only: bool) -> Table:
    order = [standing.agent for standing in analysis.ranking]
    rows = [
        [f"{one} over {other}", *_with_bounds(probability, 2)]
        for (one, other), probability in analysis.improvements.items()
        if not neighbours_only or order.index(other) == order.index(one) + 1
    ]
    return Table("Probability of improvement in Þc*", ["", "probability", "95% interval"], rows)


def _transfer_table(analysis: Analysis) -> Table:
    names = ", ".join(place.name for place in analysis.design.held_out)
    plain = ("held_out_skill", "accuracy", "held_out_accuracy", "eci", "eci_star")
    rows = [
        [s.agent, *_with_bounds(s.figures["held_out_pc_star"], 2)]
        + [number(s.figures[name].value, 3) for name in plain]
        for s in analysis.ranking
    ]
    headers = [
        "",
        "Þc*",
        "95% interval",
        "skill",
        "trained accuracy",
        "held-out accuracy",
        "ECI",
        "ECI*",
    ]
    note = f"TER comes from {TUNING_STEPS} further steps. {PLACEHOLDERS}"
    return Table(f"Held out, with learning off: {names}", headers, rows, note)


def _with_bounds(interval: Interval, digits: int) -> list[str]:
    value, low, high = (number(bound, digits) for bound in interval)
    return [value, "-" if math.isnan(interval.low) else f"{low} to {high}"]


def _steps(standing: Standing) -> str:
    median = standing.figures["steps_to_skill"].value
    steps = number(median, 0) if math.isfinite(median) else "not reached"
    return f"{steps} ({standing.reached}/{standing.runs})"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
