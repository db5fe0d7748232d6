"""Stored decoders, and the trainings that end in one."""
