"""What nearly every row keeps, and the rows that break it."""
