"""Chapter 11: parts of a whole, and places on a map."""
