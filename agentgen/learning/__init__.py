"""Revise and compare rule bases on the building groups of real towns."""

SEVERAL = 2
"""By default a group counts if it has this many structures: a lone one needs little search."""
