"""The format versions of stored files. docs/versions.md lists them."""


def check_version(found: object, newest: int, source: object) -> None:
    """Raise unless this release can read the version that `source` states.

    >>> check_version(2, 1, "a.onnx")
    Traceback (most recent call last):
    ValueError: a.onnx has format version 2, and this jetsmith reads up to 1; upgrade jetsmith
    """
    if type(found) is not int or found < 1:
        raise ValueError(f"the format version of {source} must be 1 or a later one, not {found!r}")
    if found > newest:
        raise ValueError(
            f"{source} has format version {found}, and this jetsmith reads up to {newest}; "
            "upgrade jetsmith"
        )
