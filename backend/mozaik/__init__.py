"""Confirming experiments in Mozaik, and importing its models and datastores."""
