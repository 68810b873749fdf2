"""How a check fails."""


class CheckError(Exception):
    """A promise was not kept."""


def require(kept: object, otherwise: str) -> None:
    if not kept:
        raise CheckError(otherwise)
