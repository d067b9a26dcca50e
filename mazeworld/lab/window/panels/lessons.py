"""The titles of the cards, and what the help says about each."""

MAZE, MAZE_IN_WALKS, MAP = "The maze", "Where could it be?", "Its own map"
FORECAST, FORECAST_IN_WALKS = "Its predictions, here and now", "Its predictions, on this walk"
PC, PF = "Þc, crystallized intelligence", "Þf, fluid intelligence"
PC_STAR, GAIN, BRIER = "Þc*, above chance", "Memory gain", "Brier skill"

_AGENT = (
    "The red arrow is the agent. It cannot see this picture: it senses only the cells to its left, "
    "in front, to its right and beneath it (S1 to S4). The hollow arrow is where it started."
)
_EDITING = (
    "Pick a tool, then click or drag to edit. The agent is not told. Scroll to zoom, or drop a "
    "maze file here to open it."
)
_BARS = (
    "Each box is one question: what will this sensor read after this action? The answer is three "
    "probabilities, for empty, wall and reward. Blue is the agent's."
)
_MATCH = "The match is 1 when blue and orange agree, and 0 when they have nothing in common."

LESSONS = {
    MAZE: [
        _AGENT,
        "A situation is one set of four readings. Many cells give the same ones, so what the agent "
        "learns in one cell holds in all that look the same. Blue shows how well it predicts in "
        "each cell. Grey cells are out of reach.",
        "The exam counts each situation once, however rare it is. So a maze can be nearly all blue "
        "while the skill is low: red corners mark the situations that it has yet to meet.",
        _EDITING,
    ],
    MAZE_IN_WALKS: [
        _AGENT,
        "The Bayes filter knows the maze, but not where the walk began. The violet cloud is every "
        "cell that fits the readings so far, and the small pointers are the ways that the agent "
        "could be facing. Each step rules some out.",
        "Press Drop to put the agent down somewhere else, and watch the cloud narrow again. The "
        "cloud belongs to the filter: the agent never sees it.",
        _EDITING,
    ],
    MAP: [
        "This agent draws a map from its own moves and readings, and predicts by finding itself on "
        "it. Grey is what it has not seen, and the arrow is where it believes that it is.",
        "It has no compass, so the map is turned here to lie as the maze does.",
        "The agent called mapper is told how moves and sensors work, so it starts well above "
        "chance. After a drop it starts a new map, until it recognises the old one.",
    ],
    FORECAST: [
        "Here an agent is as intelligent as its predictions are good. Rewards do not count.",
        _BARS,
        "Orange is the oracle's. The oracle has tried every action in every place, so it knows the "
        "true odds. Where places look the same but lead to different things, even it is unsure. "
        "Press Oracle sweep to watch it find out.",
        _MATCH + " The table exam asks these questions for every situation. Skill is the mean "
        "match, scaled so that guessing gets 0 and the oracle gets 1.",
        "Memory is how many past steps each question also shows. Horizon is how many actions ahead "
        "the questions go; the bars show one.",
    ],
    FORECAST_IN_WALKS: [
        _BARS,
        "Orange is the Bayes filter's, which is the oracle of this exam. It uses the whole walk so "
        "far, and no agent can do better. An agent without memory can use only the present "
        "readings.",
        _MATCH,
        "The walks exam asks these questions at each step of many random walks that the agent has "
        "not seen. The plots below show its scores.",
    ],
    PC: [
        "Þ is the letter thorn, Gamez's sign for intelligence. Þc is the sum of the matches, times "
        "how complex the predictions are. Noise is complex, so it can beat the oracle: trust Þc*.",
        "The red curve is fitted to the steps around the red dot. The green line is its slope.",
    ],
    PF: [
        "Þf is the slope of the green line on the left: how fast Þc is rising. It is high while "
        "the agent meets new things, and about 0 once it has learnt them.",
        "The fit needs steps on both sides, so it lags behind the run. The small buttons set how "
        "many.",
    ],
    PC_STAR: [
        "Þc* counts only the match beyond guessing, times the complexity of the right answers. "
        "Guessing and noise get about 0, and nothing beats the oracle.",
        "Pink lines mark your changes. Drag on any plot, or press the comma and full stop keys, to "
        "look back in time.",
    ],
    GAIN: [
        "What does the agent gain by remembering its walk? 0 is the best that can be done from the "
        "present readings alone, and 1 is the Bayes filter, which uses all of the past.",
        "An agent that has learnt little is far below 0. One without memory, such as count, ends "
        "at 0.",
    ],
    BRIER: [
        "How near the agent's probabilities are to the filter's, by squared error: 0 is guessing, "
        "and 1 is the filter. The walks exam ranks agents by it.",
        "The agent sits the exam now and then, and learns nothing from it.",
    ],
}
