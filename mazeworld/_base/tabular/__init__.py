"""Tables as people keep them, in text files and data frames. docs/score.md lists the forms."""

from .column import Column
from .files import read_table
from .table import Table, array_column, frame_table, is_frame

__all__ = ["Column", "Table", "array_column", "frame_table", "is_frame", "read_table"]
