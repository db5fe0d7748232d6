"""Making and importing datasets."""
