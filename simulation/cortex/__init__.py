"""Cells, their positions and their wiring."""
