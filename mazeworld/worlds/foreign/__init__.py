"""Other people's Gymnasium envs: their spaces, their wrappers and their transitions."""
