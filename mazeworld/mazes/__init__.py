"""A maze: its rules, generators, files, solution and picture."""
