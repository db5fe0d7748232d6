"""Setups, and the datasets and decoders that belong to them."""
