"""The four decoders of the thesis, which learn to recover the picture that evoked a map."""
