"""What no single cell shows: a far row, a separate group, a hole, a shift."""
