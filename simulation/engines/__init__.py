"""Engines, which turn patterns into spikes."""
