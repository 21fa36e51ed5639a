"""Columns that were computed from others: totals, shares, conversions, products and rates."""
