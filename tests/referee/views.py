"""Everything that an environment tells, as plain values that compare with ==."""


def view(env, agent):
    """What one agent of an AEC environment is told."""
    seen = env.observe(agent)
    return seen["observation"].tolist(), seen["action_mask"].tolist(), dict(env.infos[agent]), list(env.history(agent))


def snapshot(env):
    """All that can be read from an AEC environment."""
    views = {agent: view(env, agent) for agent in env.agents}
    return env.agent_selection, views, env.state().tolist(), dict(env.rewards), dict(env.terminations)


def step_values(step):
    """A step of the batch engine."""
    return [array.tolist() for array in (step.observation, step.action_mask, step.seat, step.reward, step.done)]


def legal(observation):
    return observation["action_mask"].nonzero()[0].tolist()


def play_on(env, rng, steps):
    """Play an AEC environment at random, dealing again after each hand, and return a snapshot of every step."""
    snapshots = []
    for _ in range(steps):
        if env.terminations[env.agent_selection]:
            env.reset()
        else:
            env.step(rng.choice(legal(env.observe(env.agent_selection))))
        snapshots.append(snapshot(env))
    return snapshots
