"""How much simulation and training goes into the decoders that a setup is prepared with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Round:
    """Simulate some chunks of patterns, then train on all the pairs so far."""

    number: int
    chunks: int
    epochs: int


@dataclass(frozen=True)
class Level:
    """It ends in an `optimised` and an `instant` decoder."""

    name: str
    #: Those of the levels before it too.
    rounds: tuple[Round, ...]
    instant_epochs: int


#: Round 0 shows generated patterns. Each later round shows the decoder's own output, which is
#: where the forward model's mistakes would otherwise be exploited.
STARTER = Level("starter", (Round(0, 28, 10), Round(1, 10, 10)), 4)
FULL = Level("full", (*STARTER.rounds, Round(2, 20, 5), Round(3, 20, 10)), 6)
