"""Measurements. Run each as `python -m benchmarks.NAME`; docs/results.md holds the outcomes."""
