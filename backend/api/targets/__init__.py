"""The routes of targets."""
