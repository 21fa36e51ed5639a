"""Each cell given the rest of its row, by a robust regression for each column."""
