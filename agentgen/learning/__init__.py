"""Revise and compare rule bases on the building groups of real towns."""
