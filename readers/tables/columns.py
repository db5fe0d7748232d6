"""The columns of a list, and the role that each one's heading gives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from readers import units

ROLES = ("cell", "time", "trial", "population", "x", "y", "rate", "ignored")
#: The words of a heading that give each role. Of two roles, the earlier stands.
_WORDS = {
    "rate": "rate rates fr firing",
    "time": "t time times timestamp timestamps spiketime spiketimes",
    "trial": "trial trials sweep repetition repeat rep",
    "population": "population pop type layer area class",
    "x": "x xpos posx",
    "y": "y ypos posy",
    "cell": "gid sender senders cell cells unit units neuron neurons cluster clusters node roi "
    "cellid unitid neuronid",
}
#: These give a role only if no column has a better claim to it.
_HINTS = {
    "cell": "id ids channel electrode",
    "population": "group quality label kslabel region",
    "x": "col column",
    "y": "row",
}
#: Of several columns in one role, these mark the one that is meant.
_EXPLICIT = {"time": {"spike", "spikes"}, "cell": {"id", "ids"}, "population": {"population"}}
#: These mark a time that is not the spike's.
_OTHER_TIMES = {
    "stim",
    "stimulus",
    "onset",
    "start",
    "stop",
    "end",
    "duration",
    "isi",
    "width",
    "offset",
}
#: Each heading is weighed for every role, and again for each row that may hold the headings.
_REMEMBERED = 4096
_MOST_WORDS = 6


@dataclass(frozen=True)
class Column:
    #: Its heading with any units below that, or "".
    heading: str
    #: What to call it, such as "C (depth)".
    name: str
    numbers: np.ndarray
    #: Each value's place in `words`.
    codes: np.ndarray
    words: np.ndarray
    #: The error for a value that is not a number, given its place and what it was to be.
    refuse: Callable[[int, str], Exception]

    @cached_property
    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Its distinct values as text, and each row's among them. 7 and 7.0 are the same."""
        from pandas import factorize

        if self.is_whole:
            place, distinct = factorize(self.numbers, sort=True)
            return distinct.astype(np.int64).astype(str), place
        place, distinct = factorize(self.codes)
        numbers = np.empty(len(distinct))
        numbers[place] = self.numbers
        spelt = [
            str(int(number)) if number % 1 == 0 else str(word)[:100]
            for number, word in zip(numbers.tolist(), self.words[distinct], strict=True)
        ]
        names, merged = np.unique(np.array(spelt, str), return_inverse=True)
        return names, merged[place]

    @cached_property
    def is_whole(self) -> bool:
        return bool(((np.abs(self.numbers) < 2**53) & (self.numbers == self.numbers.round())).all())

    @property
    def text(self) -> np.ndarray:
        return np.asarray(self.groups[0][self.groups[1]])

    def finite(self, what: str) -> np.ndarray:
        if not (sound := np.isfinite(self.numbers)).all():
            raise self.refuse(int(sound.argmin()), f", as {what} must be")
        return self.numbers


@lru_cache(_REMEMBERED)
def role_of(heading: str) -> str | None:
    if len(words := set(units.words(heading))) > _MOST_WORDS:
        return None
    named = (role for role, own in _WORDS.items() if words & set(own.split()))
    return "rate" if units.is_hz(heading) else next(named, None)


@lru_cache(_REMEMBERED)
def _claim(heading: str, role: str) -> int:
    """How strong a heading's claim to a role is, from 0."""
    words, named = set(units.words(heading)), role_of(heading)
    if named == role and words & _EXPLICIT.get(role, set()):
        return 3
    if role == "time":
        is_time = named == role or (not named and units.time_unit(heading))
        return 2 * bool(is_time and not words & _OTHER_TIMES)
    return 2 if named == role else int(not named and bool(words & {*_HINTS.get(role, "").split()}))


def claims(headings: Sequence[str]) -> dict[str, list[int]]:
    """For each role, the columns with the best claim to it."""
    strengths = {role: [_claim(heading, role) for heading in headings] for role in _WORDS}
    return {
        role: [place for place, each in enumerate(own) if each == max(own)]
        for role, own in strengths.items()
        if any(own)
    }
