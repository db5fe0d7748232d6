"""Engines, which turn light into spikes."""
