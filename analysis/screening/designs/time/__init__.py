"""Tables in time: their series, what the neighbours suggest for each value, and their shifts."""
