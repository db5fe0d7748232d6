"""Python runs this first in every process that is to train its decoders briefly."""

from decoder import schedule
from decoder.schedule import Level, Round

schedule.STARTER = Level("starter", (Round(0, 6, 3), Round(1, 2, 2)), 3)
schedule.FULL = Level("full", (*schedule.STARTER.rounds, Round(2, 1, 1), Round(3, 1, 1)), 1)
