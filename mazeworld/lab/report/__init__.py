"""Tables, plots and saved folders."""
