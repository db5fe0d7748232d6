"""What decoders and encoders share: stored pairs, the training loop, and files of weights."""
