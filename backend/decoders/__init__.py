"""Training, exchanging and ranking decoders."""
