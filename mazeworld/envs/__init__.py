"""The Gymnasium env and the vector env, with their observations and rendering."""
