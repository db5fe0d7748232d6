"""The routes of natural vision."""
