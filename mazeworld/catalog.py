"""Finds the maze that a user asked for."""

from os import PathLike

from .maze import CELL_SYMBOLS, HEADING_SYMBOLS, Maze, Pose

MazeSource = Maze | str | PathLike[str]

# The six mazes of the experiments in Gamez (2021).
BUILT_IN = {
    "t": "....R/##.##/##.##/##.##/##^##",
    "line": "##.##/##.##/##.##/##.##/##^##",
    "u": "...../.#.#./.#R#./.###./..^..",
    "square": "#####/#...#/#.^.#/#...#/#####",
    "s": "....R/.####/...../####./>....",
    "x": "...../.#R#./..#../.#.#./..^..",
}


def load_maze(source: MazeSource) -> Maze:
    """The maze that `source` names."""
    if isinstance(source, Maze):
        return source
    rows = BUILT_IN.get(str(source), str(source)).split("/")
    grid = [[max(CELL_SYMBOLS.find(symbol), 0) for symbol in row] for row in rows]
    starts = [
        Pose(r, c, HEADING_SYMBOLS.index(symbol))
        for r, row in enumerate(rows)
        for c, symbol in enumerate(row)
        if symbol in HEADING_SYMBOLS
    ]
    return Maze(grid, starts, str(source))
