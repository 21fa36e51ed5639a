"""The one judge of all predictions: tails, slips, many tests, and which cell is to blame."""
