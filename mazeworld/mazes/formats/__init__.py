"""Reading maze files. A new form needs a reader, and a test for it in `reading`."""

from .reading import read_file, read_rows, read_string
from .symbols import Legend, marks_a_start, read_legend

__all__ = [
    "Legend",
    "marks_a_start",
    "read_file",
    "read_legend",
    "read_rows",
    "read_string",
]
