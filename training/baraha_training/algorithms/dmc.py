"""Deep Monte Carlo, as in DouZero (Zha et al. 2021).

Play epsilon-greedily on action values, and move the value of each action taken towards the reward of its hand.
"""

from typing import Any, Literal

from pydantic import Field
from torch import Tensor, nn

from baraha_training import Experience, SelfPlay, SelfPlaySettings, Task
from baraha_training.algorithms.greedy import EpsilonGreedy, action_values


class DMCSettings(SelfPlaySettings):
    #: How often a legal action is drawn uniformly, at the start.
    epsilon: float = Field(0.1, ge=0, le=1)
    #: Epsilon moves linearly to this value.
    final_epsilon: float = Field(0.01, ge=0, le=1)
    #: Actions whose values are about this close share the choice. With a plain argmax, rounding would decide ties.
    tie: float = Field(0.005, ge=1e-4)
    #: Fixed, because Monte Carlo returns do not bootstrap.
    gae_lambda: float = Field(1.0, ge=1, le=1)
    #: Fixed, because Monte Carlo returns need no critic.
    critic: Literal["own"] = "own"


class DMC(SelfPlay):
    Settings = DMCSettings
    settings: DMCSettings
    thread_safe = True

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.policy = EpsilonGreedy(self.policy, settings.tie)

    def behaviour(self, progress: float) -> nn.Module:
        settings = self.settings
        epsilon = settings.epsilon + (settings.final_epsilon - settings.epsilon) * progress
        return EpsilonGreedy(self.network, settings.tie, epsilon)

    def loss(self, batch: Experience, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """(Q(observation, action) - reward)^2."""
        action_value = batch.of_action(action_values(*self.predict(batch)))
        value_error = (action_value - batch.outcome).square().mean()
        return value_error, {"value_error": value_error}
