"""Units, and the words by which headings and attributes name them."""

import re

MS_PER = {"s": 1000.0, "ms": 1.0, "us": 0.001}
#: Times may also count a recorder's samples.
TIME_UNITS = (*MS_PER, "samples")
UM_PER = {"um": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}

_TIMES = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millisecond milliseconds",
    "us": "us usec microsecond microseconds",
    "samples": "sample samples",
}
_LENGTHS = {
    "um": "um micron microns micrometer micrometers micrometre micrometres",
    "mm": "mm millimeter millimeters millimetre millimetres",
    "cm": "cm",
    "m": "m meter meters metre metres",
}
_PER_SECOND = re.compile(
    r"\b(hz|hertz)\b|\b(spikes?|spks?|sp|aps?|imp|impulses|events|1) ?"
    r"((/|per) ?(s|sec|second)\b|[ .*·](s|sec)\^?-1)"
)


def words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold().replace("μ", "u")
    return re.findall(r"[a-z]+", spaced)


def _named(text: str, spellings: dict[str, str]) -> str | None:
    found = words(text)
    return next((u for w in reversed(found) for u in spellings if w in spellings[u].split()), None)


def is_hz(text: str) -> bool:
    return bool(_PER_SECOND.search(text.casefold().replace("_", " ")))


def time_unit(text: str) -> str | None:
    return None if "/" in text and is_hz(text) else _named(text, _TIMES)


def length_unit(text: str) -> str | None:
    return _named(text, _LENGTHS)
