"""What agents are asked, and how their answers are scored."""
