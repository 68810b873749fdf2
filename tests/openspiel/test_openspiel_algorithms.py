"""OpenSpiel's Python algorithms run on both games, and what they learn is scored here."""

import pickle
import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_agent_policy, rl_environment
from open_spiel.python.algorithms import exploitability, ismcts, mcts, outcome_sampling_mccfr, tabular_qlearner

import baraha
import baraha.openspiel
from policies import OfFirstObservation, OfHistory, OfObservation

DECK = {"ranks": "A 2 3", "suits": 2, "hand_size": 2}
ONE_CARD = DECK | {"hand_size": 1}  # for what OpenSpiel walks many times
SHORT_ROUND = {"players": 3, "max_passes": 2}


def load(deck):
    return pyspiel.load_game("baraha_1234", {"players": 2, **deck})


def turn_based():
    return pyspiel.convert_to_turn_based(pyspiel.load_game("baraha_123pass", SHORT_ROUND))


def decisions(game, seed):
    """The states of a random hand at which one player is to act."""
    state, generator = game.new_initial_state(), random.Random(seed)
    while not state.is_terminal():
        if not state.is_chance_node():
            yield state.clone()
        state.apply_action(generator.choice(state.legal_actions()))


@pytest.mark.parametrize(
    ("bot", "deck"),
    [
        (OfObservation(), DECK),
        (OfFirstObservation(), ONE_CARD),
        (OfHistory(), ONE_CARD),
        (baraha.mixture(["greedy", "random"]), ONE_CARD),
    ],
)
def test_its_best_response_agrees_with_ours(bot, deck):
    game = load(deck)
    theirs = exploitability.nash_conv(game, baraha.openspiel.policy(bot, game), return_only_nash_conv=False)
    assert baraha.exploitability("1234", bot, 2, **deck).gains == pytest.approx(theirs.player_improvements, abs=1e-5)
    assert theirs.nash_conv > 0.01


def test_its_cfr_converges_and_is_scored_here():
    solver = pyspiel.CFRPlusSolver(game := load(ONE_CARD))
    for _ in range(8):
        solver.evaluate_and_update_policy()
    bot = baraha.openspiel.bot(average := solver.average_policy(), game)
    exact, uniform = (baraha.exploitability("1234", spec, 2, **ONE_CARD).exploitability for spec in (bot, "random"))
    assert exact == pytest.approx(pyspiel.exploitability(game, average), abs=1e-5)
    assert exact < uniform / 10
    scored = baraha.evaluate("1234", [bot, "random"], 2, hands=600, seed=0, **ONE_CARD)
    assert scored.to_dict()["bots"][0]["reward_interval"][0] > 0


def test_a_policy_of_the_turn_based_form_is_asked_here_just_as_it_is_there():
    game = turn_based()
    np.random.seed(0)
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(game)
    for _ in range(5):
        solver.iteration()
    scored = baraha.evaluate(
        "123pass-small", [baraha.openspiel.bot(solver.average_policy(), game), "random"], hands=6, max_passes=2
    )
    assert scored.to_dict()["bots"][0]["name"] == "AveragePolicy"

    class Recorder:
        def action_probabilities(self, state):
            self.shown = state.current_player(), state.information_state_string(), state.information_state_tensor()
            return {state.legal_actions()[-1]: 1.0}

    bot = baraha.openspiel.bot(recorder := Recorder(), game)
    env, state = baraha.parallel_env("123pass", 3, max_passes=2), game.new_initial_state()
    deck = random.Random(0).sample(range(12), 12)
    observations, _ = env.reset(options={"deck": deck, "dealer": 0})  # So our seat 1 is OpenSpiel's player 0.
    for card in deck:
        state.apply_action(card)
    while env.agents:
        actions = {}
        for agent in ("player_1", "player_2", "player_0"):
            actions[agent] = bot.act(observations[agent], env.history(agent))
            assert recorder.shown == (
                state.current_player(),
                state.information_state_string(),
                state.information_state_tensor(),
            )
            state.apply_action(actions[agent])
        observations, *_ = env.step(actions)


def test_our_bot_is_a_policy_of_the_turn_based_form_and_comes_back_the_same():
    game = turn_based()
    policy = baraha.openspiel.policy("greedy", game)
    for state in decisions(game, 0):
        observation = np.array([state.observation_tensor()[6:]])  # The wrapper puts two one-hot seats first.
        expected = baraha.load_bot("greedy", "123pass", 3).probabilities(observation, [state.legal_actions_mask()])[0]
        assert policy.action_probabilities(state) == pytest.approx(
            {action: expected[action] for action in state.legal_actions()}
        )


def test_a_policy_is_refused_at_any_game_but_its_own():
    average = outcome_sampling_mccfr.OutcomeSamplingSolver(turn_based()).average_policy()
    with pytest.raises(baraha.BarahaError, match="the policy is for turn_based"):
        baraha.openspiel.bot(average, pyspiel.load_game("baraha_123pass", SHORT_ROUND))
    bot = pickle.loads(pickle.dumps(baraha.openspiel.bot(average, turn_based())))
    with pytest.raises(baraha.BarahaError, match="no other table"):
        baraha.evaluate("123pass-small", [bot, "random"], hands=3)


@pytest.mark.parametrize(
    ("name", "parameters"), [("1234", {"players": 2, **DECK}), ("123pass", SHORT_ROUND)], ids=["1234", "123pass"]
)
def test_its_reinforcement_learners_train_and_are_scored_here(name, parameters):
    game, options = pyspiel.load_game(f"baraha_{name}", parameters), dict(parameters)
    env, players = rl_environment.Environment(game), options.pop("players")
    agents = [tabular_qlearner.QLearner(seat, game.num_distinct_actions()) for seat in range(players)]
    env.seed(0)
    np.random.seed(0)
    for _ in range(3):
        step, have_acted = env.reset(), set()
        while not step.last():
            movers = agents if step.is_simultaneous_move() else [agents[step.current_player()]]
            step = env.step([agent.step(step).action for agent in movers])
            have_acted.update(movers)
        for agent in have_acted:  # The Q-learner fails if it is told the end of a hand in which it never acted.
            agent.step(step)
    bot = baraha.openspiel.bot(rl_agent_policy.JointRLAgentPolicy(game, dict(enumerate(agents)), False), game)
    scored = baraha.evaluate(name, [bot, "random"], players, hands=6, seed=0, threads=2, **options)
    assert scored.to_dict()["hands"] == 6


@pytest.mark.parametrize("make_game", [lambda: pyspiel.load_game("baraha_1234", {"players": 3}), turn_based])
def test_information_set_search_plays(make_game):
    game, generator = make_game(), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, generator), 2, 4, random_state=generator)
    if game.get_type().short_name != "baraha_1234":
        bot.set_resampler(baraha.openspiel.resample)
    for state in list(decisions(game, 1))[1:6:2]:
        assert bot.step(state) in state.legal_actions()


@pytest.mark.parametrize("make_game", [lambda: load(DECK), turn_based])
def test_the_python_tree_search_that_the_manual_names_plays(make_game):
    game, generator = make_game(), np.random.RandomState(0)
    bot = mcts.MCTSBot(game, 2, 8, mcts.RandomRolloutEvaluator(1, generator), solve=False, random_state=generator)
    state = next(decisions(game, 1))
    assert bot.step(state) in state.legal_actions()


@pytest.mark.parametrize("make_game", [lambda: pyspiel.load_game("baraha_1234", {"players": 3}), turn_based])
def test_a_resampled_state_keeps_what_the_seat_knows_and_has_nothing_of_the_rest(make_game):
    def resampled(state, seed):
        return baraha.openspiel.resample(state, state.current_player(), random.Random(seed).random)

    for state in list(decisions(make_game(), 2))[:8]:
        twin = resampled(state, 0)
        assert twin.information_state_string() == state.information_state_string()
        assert twin.history() != state.history()
        # Two states that the seat cannot tell apart give the same sample, so no hidden card has a say in it.
        assert resampled(twin, 1).history() == resampled(state, 1).history()
