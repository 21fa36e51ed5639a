"""Long tables, with a line for each sample and analyte, and how they are spread into columns."""
