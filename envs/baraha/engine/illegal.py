"""What an environment does about an action that is in range but masked."""

import warnings

from baraha.engine.checks import one_of
from baraha.errors import BarahaError


class OnIllegal:
    def __init__(self, choice: str) -> None:
        self.forfeits = one_of("on_illegal", choice, ("forfeit", "raise")) == "forfeit"
        self._warned = False

    @property
    def has_to_tell(self) -> bool:
        """False once there is no use in putting another fault into words."""
        return not self._warned

    def refuse_or_warn(self, fault: BarahaError, stacklevel: int) -> None:
        """`stacklevel` leads from the caller to the user's line."""
        if not self.forfeits:
            raise fault
        if not self._warned:
            message = f"{fault}. Such hands are forfeited; on_illegal='raise' stops instead."
            warnings.warn(message, stacklevel=stacklevel + 1)
            self._warned = True
