"""What each colour stands for, in Cid's figures and in his window alike."""

from ..._base import palette

ON, OFF = palette.YELLOW, palette.WALL
UNIVERSE, CID, COUNTER = palette.ORANGE, palette.BLUE, palette.MUTED
UNIT_KEY = {"on (1)": ON, "off (0)": OFF}
