"""Fitting decoders: a setup's preparation, and a member's training."""
