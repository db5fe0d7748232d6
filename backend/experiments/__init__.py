"""Experiments: patterns, their verification, and the stream of results."""
