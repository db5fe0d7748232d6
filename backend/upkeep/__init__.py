"""Checking what a lab has stored, mending it, copying it, and bringing it up to this release."""
