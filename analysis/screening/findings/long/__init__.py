"""From the verdicts on a long table's panels to a verdict on each of its lines."""
