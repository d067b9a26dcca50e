"""Other people's Gymnasium envs: their spaces, their transitions, and how to get hold of one."""
