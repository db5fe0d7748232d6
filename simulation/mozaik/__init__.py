"""Verifying in the lab's own installation of Mozaik, and importing its models and results."""
