"""What a run has spent of its budget, and how it has scored."""

from dataclasses import dataclass, field


@dataclass
class Progress:
    """How far a run has come. The times count learning alone, not compiling, scoring or saving."""

    updates: int = 0
    decisions: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)

    def share_of(self, budget: tuple[str, float]) -> float:
        kind, amount = budget
        spent = {"minutes": self.seconds / 60, "steps": self.decisions, "cpu_seconds": self.cpu_seconds}
        return min(1.0, spent[kind] / amount)
