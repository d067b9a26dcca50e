"""A comparison in sentences, for the terminal, notebooks and the report alike."""

import math
from collections.abc import Sequence
from itertools import groupby

from ..._base.text import counted
from ..exams.metrics import METRICS
from ..report.tables import number
from ..runs.result import GAIN_SCALE, OF_THE_PAST, against_base_rates, gain_in_words
from ..runs.seeded_agent import label_of
from .analysis import SPEED, Analysis
from .runs import Runs
from .scope import Standing

_MOST_GAINS_IN_WORDS = 4
_MOST_RIVALS_NAMED = 3
_LEAST_HEAD_START = 0.05


def headline(analysis: Analysis) -> str:
    design = analysis.design
    parts = (design.agents, "agent"), (design.places, design.noun), (design.seeds, "seed")
    way = " in each, one agent carried through all" if design.carry else ""
    sizes = " × ".join(counted(len(items), noun) for items, noun in parts)
    exam = design.exam.heading(design.conditions)
    return f"{sizes}, {counted(design.steps, 'step')}{way}: {exam}"


def lead(analysis: Analysis) -> str:
    """What a newcomer should read first: the memory gain, where the exam has one."""
    if "base_rates" in analysis.whole_runs:
        rival = analysis.overall.baseline("brier_skill", "base_rates")
        first = analysis.overall.ranked_by("brier_skill")[0]
        skill = first.figures["brier_skill"].value
        verdict = against_base_rates(skill, rival)
        return f"The highest Brier skill is {number(skill, 3)}: {first.agent} {verdict}."
    if not analysis.ranking or "memory_gain" not in analysis.design.exam.main_metrics:
        return ""
    if analysis.lead != "memory_gain":
        return (
            "There is no memory gain: that needs at least 4,096 questions, and a past that tells "
            "something that the sensors do not."
        )
    gains = {s.agent: s.figures["memory_gain"].value for s in analysis.ranking}
    best = sorted(gains, key=lambda agent: -gains[agent])[:_MOST_GAINS_IN_WORDS]
    parts = [f"{agent} ({number(gains[agent])}) {gain_in_words(gains[agent])}" for agent in best]
    parts[1:] = [part.replace(OF_THE_PAST, "") for part in parts[1:]]
    return f"Memory gain: {'; '.join(parts)}. {GAIN_SCALE}"


def verdicts(analysis: Analysis) -> list[tuple[str, str]]:
    """Questions, each with its answer."""
    design = analysis.design
    if not analysis.ranking:
        return [("Who knows most?", "Nobody can be ranked, as no agent finished all its runs.")]
    questions = {
        design.exam.ranks_by: f"Who knows most after {counted(design.last_step, 'step')}?",
        SPEED: "Who learns fastest?",
    }
    questions.setdefault(design.rank_by, f"Who is best by {METRICS[design.rank_by].title}?")
    return [
        (question, _answer(analysis, key) + _head_starts(analysis, key))
        for key, question in questions.items()
    ]


def caveats(analysis: Analysis) -> list[str]:
    design = analysis.design
    every, self_seeded = design.settings.every, analysis.whole_runs.self_seeded
    sparse = [f"Every agent was measured every {every:,} steps."] if every != 1 else []
    unmoved = [
        f"{agent} ran the same with every seed, so its interval says nothing about chance. If it "
        "is meant to be random, give it the run's rng."
        for agent in analysis.unmoved_by_seeds()
        if agent not in self_seeded
    ]
    unmoved += [
        f"{agent} acts and answers the same with every seed: it has no randomness, or a seed of "
        "its own. Its runs count as one, and two such agents get no verdict. If it is random, "
        "give it the run's rng."
        for agent in self_seeded
    ]
    notes = [place.note for place in design.places]
    if design.policy is not None:
        notes.append(f"The policy {label_of(design.policy)} chose the actions for every agent.")
    if analysis.ranking:
        notes += analysis.overall.evidence.caveats()
    notes += [design.exam.evaluation_set(place, design.seeds[0]).note for place in design.places]
    return sparse + unmoved + list(dict.fromkeys(filter(None, notes)))


def failures(runs: Runs) -> dict[str, str]:
    messages, labels = {}, list(runs.design.agents)
    for agent, found in groupby(sorted(runs.failures), lambda key: key[0]):
        keys = list(found)
        messages[labels[agent]] = (
            f"{labels[agent]} failed in {len(keys)} of {runs.done[agent].size} runs and is not "
            f"ranked. In {runs.name(keys[0])}: {runs.failures[keys[0]]}"
        )
    return messages


def refusal(analysis: Analysis) -> str | None:
    runs, seeds = analysis.all_runs, len(analysis.whole_runs.seeds)
    if not runs.refusals:
        return None
    key = min(runs.refusals)
    rest = f"the figures are those of the other {counted(seeds, 'seed')}"
    return (
        f"for {list(runs.design.agents)[key[0]]} in {runs.name(key)}, {runs.refusals[key]}. That "
        f"ended {len(runs.refusals):,} of {runs.done.size:,} runs early; what they measured is "
        f"kept, and {rest if seeds else 'no seed is left to rank by'}"
    )


def _answer(analysis: Analysis, key: str) -> str:
    scope, title = analysis.overall, METRICS[key].title
    passed_over = analysis.passed_over(key)
    if len(passed_over) == len(analysis.ranking):
        return "Nobody, as no agent's score changes while it runs."
    best, *others = ranking = scope.ranked_by(key)[len(passed_over) :]
    if math.isnan(best.figures[key].value):
        return f"Nobody can say, as there is no {title} here."
    if len(analysis.ranking) < len(analysis.design.agents):
        return (
            f"No answer, as not every agent is ranked. Of those that are, {best.agent} has the "
            f"best {title}, {_values(key, [best])[0]}."
        )
    if not others:
        return f"There is only {best.agent}. Its {title} is {_values(key, [best])[0]}."
    if scope.leader(key, passed_over):
        ours, theirs = _values(key, ranking[:2])
        size = _gap(*(each.figures[key].value for each in ranking[:2]))
        if key == analysis.design.exam.ranks_by and analysis.lead != key:
            first, second = _values(analysis.lead, ranking[:2])
            size = f", and its {METRICS[analysis.lead].title} is {first} against {second}"
        return (
            f"{best.agent}, clearly. Its {title} is {ours} against {theirs} for {others[0].agent}"
            f"{size}.{_spread(analysis, key, best.agent, passed_over)}"
        )
    if obstacle := scope.evidence.obstacle(key):
        ours, theirs = _values(key, ranking[:2])
        return (
            f"No answer, as {obstacle}. By {title}, {best.agent} ({ours}) comes first and "
            f"{others[0].agent} ({theirs}) second."
        )
    index, better = scope.runs.labels.index, scope.better(key)
    close = [each for each in ranking if not better[index(best.agent), index(each.agent)]]
    first, *rest = (f"{s.agent} ({v})" for s, v in zip(close, _values(key, close), strict=True))
    if len(rest) > _MOST_RIVALS_NAMED:
        rest[_MOST_RIVALS_NAMED - 1 :] = [f"{len(rest) - _MOST_RIVALS_NAMED + 1} others"]
    lucky = [each.agent for each in close if each.agent in scope.runs.self_seeded]
    why = f": {lucky[0]} ignores the seed, so its runs count as one" if lucky else ""
    return (
        f"No clear answer. By {title}, {first} cannot be told from {_either(rest)} with "
        f"{scope.evidence.sample}{why}."
    )


def _values(key: str, standings: Sequence[Standing]) -> list[str]:
    """With the digits that it takes to show a clear gap between the first two."""
    values, least = [standing.figures[key].value for standing in standings], METRICS[key].digits
    is_tied = len(standings) < 2 or standings[0].rank == standings[1].rank
    for digits in range(least, least + 4):
        texts = [number(value, digits) if math.isfinite(value) else "never" for value in values]
        if is_tied or texts[0] != texts[1]:
            break
    return texts


def _gap(ours: float, theirs: float) -> str:
    if not (0 < theirs < math.inf and 0 < ours < 1.99 * theirs):
        return ""
    percent = abs(ours / theirs - 1) * 100
    size = f"{percent:.2g}%" if percent >= 0.1 else "under 0.1%"
    return f": {size} {'more' if ours > theirs else 'less'}"


def _head_starts(analysis: Analysis, key: str) -> str:
    """Names the agents that lead the learning area with what they knew before their first step."""
    passed_over, scope = analysis.passed_over(key), analysis.overall
    if key != SPEED or len(passed_over) == len(analysis.ranking):
        return ""
    text = "".join(f" {agent} starts higher, but learns nothing." for agent in passed_over)
    first, skill = scope.ranked_by(key)[len(passed_over)].agent, analysis.design.exam.skill
    start = scope.band(skill)[0, scope.runs.labels.index(first), 0]
    if start > _LEAST_HEAD_START:
        text += (
            f" But {first} has a head start: what it is given earns a {METRICS[skill].title} of "
            f"{start:.2f} before it has learnt anything, and the learning area counts that."
        )
    return text


def _spread(analysis: Analysis, key: str, leader: str, passed_over: Sequence[str]) -> str:
    """Says so if the leader of the whole set is clearly beaten in some of its places."""
    labels = analysis.whole_runs.labels
    rivals = [index for index, label in enumerate(labels) if label not in passed_over]
    behind = sum(s.better(key)[rivals, labels.index(leader)].any() for s in analysis.in_each_group)
    places = counted(len(analysis.design.places), analysis.design.noun)
    return f" In {behind} of the {places}, though, another agent does better." if behind else ""


def _either(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"
