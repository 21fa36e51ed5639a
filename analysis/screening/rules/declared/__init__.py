"""The user's own rules. A file of them is data: nothing in it is ever run."""
