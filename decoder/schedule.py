"""How much simulation and training goes into an `optimised` decoder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Round:
    """Simulate some chunks of patterns, then train on all the pairs so far."""

    number: int
    chunks: int
    epochs: int


#: Round 0 shows generated patterns. Each later round shows the decoder's own output, which is
#: where the forward model's mistakes would otherwise be exploited.
STARTER = (Round(0, 28, 12), Round(1, 10, 12))
FULL = (*STARTER, Round(2, 56, 12), Round(3, 60, 24))
