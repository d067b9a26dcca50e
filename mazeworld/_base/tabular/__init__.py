"""Reads tables from text files and data frames. docs/reference/files.md lists the forms."""

from .files import read_table
from .table import Column, DataTable, array_column, frame_table, is_frame

__all__ = ["Column", "DataTable", "array_column", "frame_table", "is_frame", "read_table"]
