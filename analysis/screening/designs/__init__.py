"""What kind of table this is: in time, replicated, long, wide, with equations or several populations."""
