"""Targets, and reading them from files."""
