"""Places, exams, and the run that brings an agent to them."""
