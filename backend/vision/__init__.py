"""Recordings, encoders, and the chain from a picture to a percept."""
