"""Play one hand of each game with random moves, through PettingZoo's two forms."""

import baraha

# 1234 is a game of turns, so it suits the AEC form.
env = baraha.env("1234", num_players=4)
env.reset(seed=0)
for number, agent in enumerate(env.agents):
    env.action_space(agent).seed(number)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} is paid {reward:+.2f}")
        env.step(None)
    else:
        action = env.action_space(agent).sample(observation["action_mask"])
        print(f"{agent}: {env.describe_action(action)}")
        env.step(action)

# In 1-2-3 Pass everyone moves at once, so it suits the Parallel form.
table = baraha.parallel_env("123pass", num_players=3, render_mode="ansi")
observations, infos = table.reset(seed=0)
for number, agent in enumerate(table.agents):
    table.action_space(agent).seed(number)
while table.agents:
    actions = {agent: table.action_space(agent).sample(observations[agent]["action_mask"]) for agent in table.agents}
    observations, rewards, terminations, truncations, infos = table.step(actions)
print(f"\n{table.render()}\n{rewards}")
