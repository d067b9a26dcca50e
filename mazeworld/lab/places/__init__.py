"""Where agents live: mazes, other worlds of tables, and live envs."""
