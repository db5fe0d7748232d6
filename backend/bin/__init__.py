"""Deleting: first to the bin, and then for good, if nothing depends on it."""
