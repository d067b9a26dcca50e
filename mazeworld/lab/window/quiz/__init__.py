"""The quiz, in which a person takes the walks exam.

`questions` draws the walk and chooses what to ask. `attempt` holds one player's steps and answers,
and scores them. Neither draws anything: `screen` does, and `app` turns clicks into calls.
"""
