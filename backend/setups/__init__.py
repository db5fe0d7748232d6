"""Setups: defining them, building their cortex, and opening it."""
