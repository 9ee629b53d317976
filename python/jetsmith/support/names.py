"""Errors for mistyped names."""

from collections.abc import Collection
from difflib import get_close_matches

_MOST_LISTED = 20


def unknown_name(kind: str, name: object, valid: Collection[str]) -> ValueError:
    """Return the error for a `name` that is not among `valid`, with the nearest one that is.

    >>> unknown_name("algorithm", "anti-kt", ["antikt", "kt"])
    ValueError("unknown algorithm 'anti-kt'; did you mean 'antikt'? Choose from: antikt, kt")
    """
    by_lower_case = {option.lower(): option for option in valid}
    listed = len(valid) <= _MOST_LISTED
    nearest = get_close_matches(str(name).lower(), by_lower_case, 1, cutoff=0.5 if listed else 0)
    message = f"unknown {kind} {name!r}"
    message += f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else "."
    if listed and valid:
        message += f" Choose from: {', '.join(valid)}"
    return ValueError(message)


def check_name(kind: str, name: object, valid: Collection[str]) -> str:
    """Return `name`, or raise `unknown_name`."""
    if not isinstance(name, str) or name not in valid:
        raise unknown_name(kind, name, valid)
    return name
