"""Third-party Gymnasium envs: their spaces, their wrappers and their transition tables."""
