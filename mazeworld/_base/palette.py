"""The colours of every picture, plot and report.

The hues are from Okabe and Ito's colour-blind-safe set, but for the red, which is Paul Tol's.
"""

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#CC3311"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"

INK = "#1F2933"
MUTED = "#616E7C"
WALL = "#3E4C59"
LINE = "#D9DEE4"
BACKGROUND = "#F2F4F7"
PAPER = "#FFFFFF"

SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, MUTED)
"""In order, for things that are compared."""
