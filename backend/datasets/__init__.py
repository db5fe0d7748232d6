"""Making, importing and showing datasets."""
