"""Checking what a lab has stored, mending it, and bringing it up to this release."""
