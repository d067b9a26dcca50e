"""What a run measured, as curves, metrics, words and figures."""
