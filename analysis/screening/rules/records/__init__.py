"""Rules on the table as it was typed: its ids, dates and labels as well as its numbers."""
