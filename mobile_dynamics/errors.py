"""The exceptions that this package raises on bad input. Each message names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class MobileDynamicsError(Exception):
    """Root of every error that the caller can fix by changing the input."""


class InputError(MobileDynamicsError, ValueError):
    """An argument or a file has the wrong shape, value or content."""


class ParameterError(InputError):
    """A node parameter is missing, of the wrong type or out of range."""


class ModelError(InputError):
    """A robot description cannot be loaded, or cannot answer what is asked of it."""


class BagError(InputError):
    """A bag cannot be opened, or lacks what is asked of it."""


class SolverError(MobileDynamicsError):
    """A computation has no answer: a singular matrix, an open loop, an undetermined fit."""


def suggest(name: str, known: Iterable[str], most: int = 12) -> str:
    """The end of an error about an unknown name: the closest known one, or else a list."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    closest = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.7)
    if closest:
        return f"did you mean {by_lower[closest[0]]!r}?"
    names = sorted(by_lower.values())
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"known: {', '.join(names[:most]) or 'none'}{more}"


def one_line(error: object) -> str:
    """The text of an error, folded onto one line."""
    return " ".join(str(error).split())
