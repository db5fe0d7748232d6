"""The routes of patterns and experiments."""
