"""Shared plumbing: protection of input files, text helpers, the table reader and the palette."""
