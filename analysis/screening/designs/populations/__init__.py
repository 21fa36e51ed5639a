"""The bulk of the rows as one robust cloud, and the gaps that part it into populations."""
