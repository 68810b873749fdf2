"""In the arena a forfeit is a loss for the offender, and never for another bot."""

import pytest

import baraha

DROP = 62


class Silent:
    def act(self, observation):
        return None


class GarblesItsDrop:
    def __init__(self):
        self.greedy = baraha.load_bot("greedy", "1234", 2, deterministic=True)

    def act(self, observation):
        action = self.greedy.act(observation)
        return None if action == DROP else action


def test_garbling_a_forced_drop_takes_nothing_from_the_other_bot():
    plain = baraha.evaluate("1234", ["champion", "greedy"], 2, hands=200)
    garbled = baraha.evaluate("1234", ["champion", GarblesItsDrop()], 2, hands=200, on_illegal="forfeit")
    assert garbled.bots[1].forfeits > 20
    assert [(bot.reward, bot.share) for bot in garbled.bots] == [(bot.reward, bot.share) for bot in plain.bots]


def test_a_bot_that_never_makes_a_legal_move_wins_in_none_of_its_seats():
    greedy, silent = baraha.evaluate("1234", ["greedy", Silent()], 4, hands=40, on_illegal="forfeit").bots
    assert (silent.share, silent.reward) == (0, pytest.approx(-1 / 3))
    assert (greedy.share, greedy.reward) == (1, 1)
    assert greedy.rating > 0


def test_the_other_bots_seats_share_the_win():
    result = baraha.evaluate("1234", [Silent(), "greedy"], 3, hands=30, on_illegal="forfeit")
    assert [(bot.share, bot.reward) for bot in result.bots] == [(0, -0.5), (0.5, 0.25)]


def test_in_123_pass_the_others_are_safe():
    result = baraha.evaluate("123pass", ["greedy", Silent()], 3, hands=30, on_illegal="forfeit")
    assert [(bot.share, bot.reward, bot.forfeits) for bot in result.bots] == [(0, 0.5, 0), (1, -1, 60)]


@pytest.mark.parametrize(("game", "share", "reward"), [("1234", 0, -0.5), ("123pass", 1, -1)])
def test_a_bot_that_forfeits_among_its_own_kind_loses_in_every_seat(game, share, reward):
    result = baraha.cross_play(game, [Silent(), "greedy"], 3, hands=12, on_illegal="forfeit")
    own_table = result.cells[0][0]
    assert (own_table.share, own_table.reward, own_table.table.get("limit_share", 0)) == (share, reward, 0)
    assert result.matrix[1, 0] > 0
