import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from mazeworld import Maze, load_maze

WALLS = np.pad(load_maze("perfect:9x13:seed=2").grid == 1, 1, constant_values=True)
MAZE = Maze(WALLS)


def drawn(walls=WALLS, scale=1.0, resample=Image.Resampling.NEAREST):
    picture = Image.fromarray(~walls).convert("RGB")
    return picture.resize([round(side * scale) for side in picture.size], resample)


def with_thin_walls(wall, cell, walls=WALLS):
    for axis in (0, 1):
        walls = walls.repeat(np.resize([wall, cell], walls.shape[axis]), axis)
    return drawn(walls)


@pytest.fixture
def read(tmp_path):
    def read(picture, suffix=".png", legend=None):
        picture.save(tmp_path / f"maze{suffix}")
        return load_maze(tmp_path / f"maze{suffix}", legend)

    return read


@pytest.mark.parametrize("scale", [1, 2, 3, 10, 6.4, 7.3, 25.6])
@pytest.mark.parametrize("margin", [0, 70])
def test_one_or_several_pixels_a_cell(read, scale, margin):
    assert read(ImageOps.expand(drawn(scale=scale), margin, "white")) == MAZE


@pytest.mark.parametrize("suffix", [".gif", ".BMP", ".jpg", ".webp", ".tiff", ".ppm"])
def test_other_kinds_of_file(read, suffix):
    assert read(drawn(scale=11), suffix) == MAZE


def test_other_modes_and_smooth_scaling(read):
    for mode in ("1", "L", "P", "LA"):
        assert read(drawn(scale=4).convert(mode)) == MAZE
    on_glass = Image.new("RGBA", drawn().size, "black")
    on_glass.putalpha(Image.fromarray(WALLS))
    assert read(on_glass) == MAZE
    assert read(drawn(scale=4).resize((200, 147), Image.Resampling.BICUBIC)) == MAZE


@pytest.mark.parametrize(("wall", "cell"), [(1, 9), (2, 14), (3, 10)])
def test_walls_drawn_as_lines(read, wall, cell):
    assert read(with_thin_walls(wall, cell)) == MAZE
    assert read(ImageOps.expand(with_thin_walls(wall, cell), 20, "white")) == MAZE


def test_squared_paper(read):
    squared = np.ones(2 * np.array(WALLS.shape) + 1, dtype=bool)
    squared[1::2, 1::2] = WALLS
    assert read(with_thin_walls(1, 12, squared)) == MAZE


@pytest.mark.parametrize("name", ["t", "x", "s", "square", "rooms:70x90", "obstacles:9x70"])
@pytest.mark.parametrize("scale", [1, 6])
def test_open_edges_and_rooms(read, name, scale):
    walls = load_maze(name).grid == 1
    assert read(drawn(walls, scale)) == Maze(walls)


def test_colours_mean_what_the_legend_says(read):
    picture = drawn(load_maze("#####/#...#/#.#.#").grid == 1, 20)
    ImageDraw.Draw(picture).rectangle((20, 40, 39, 59), "red")
    ImageDraw.Draw(picture).ellipse((64, 44, 76, 56), "green")
    with pytest.raises(ValueError, match=r"'red' at row 2, column 1.*\n.*'green=\?,red=\?'"):
        read(picture)
    assert read(picture, legend="red=start,green=reward") == load_maze("#####/#...#/#^#R#")


@pytest.mark.parametrize("scale", [1, 8])
def test_white_walls_are_not_read_inside_out(read, scale):
    with pytest.raises(ValueError, match="may be the walls"):
        read(drawn(~WALLS, scale))
    assert read(drawn(~WALLS, scale), legend="white=wall,black=empty") == MAZE


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".gif"])
def test_our_own_pictures_are_refused(cli, tmp_path, suffix):
    assert cli("show", "u", "--out", tmp_path / f"u{suffix}").status == 0
    assert cli("show", tmp_path / f"u{suffix}").refused("mazeworld drew this picture")


def test_what_shows_no_maze_is_refused(read, tmp_path):
    captioned = ImageOps.expand(drawn(scale=12), 30, "white")
    ImageDraw.Draw(captioned).text((30, 5), "My maze", "black", font_size=14)
    photo = Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 90), dtype=np.uint8))
    for picture in (captioned, photo):
        with pytest.raises(ValueError, match="no grid of cells"):
            read(picture)
    with pytest.raises(ValueError, match="all white"):
        read(Image.new("L", (9, 9), 255))
    with pytest.raises(ValueError, match="up to 67,108,864 pixels"):
        read(Image.new("1", (9000, 9000)))
    (tmp_path / "cut.png").write_bytes((tmp_path / "maze.png").read_bytes()[:20])
    with pytest.raises(ValueError, match=r"cut\.png.*cut short"):
        load_maze(tmp_path / "cut.png")
