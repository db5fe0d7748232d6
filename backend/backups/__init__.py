"""Copying a whole lab, and putting it back."""
