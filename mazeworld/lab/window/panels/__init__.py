"""The panels of `mazeworld play`. They draw a scene, and never touch the run."""
