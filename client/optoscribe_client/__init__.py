"""Decode and verify activity maps on a lab's Optoscribe site: NumPy in, NumPy out."""

from optoscribe_client.api import OptoscribeError, QuestionError
from optoscribe_client.client import Client
from optoscribe_client.experiment import Experiment

__all__ = ["Client", "Experiment", "OptoscribeError", "QuestionError"]
