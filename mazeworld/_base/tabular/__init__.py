"""Reads tables from text files and data frames. docs/score.md lists the accepted forms."""

from .files import read_table
from .table import Column, DataTable, array_column, frame_table, is_frame

__all__ = ["Column", "DataTable", "array_column", "frame_table", "is_frame", "read_table"]
