"""Finding, comparing and exchanging experiments."""
