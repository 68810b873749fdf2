"""Cards, and what is typed at a table in the terminal."""

import io
from contextlib import redirect_stdout
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from baraha.cards import card_name, card_names, parse_cards, parse_rank
from baraha_app.terminal.keyboard import words_of
from baraha_app.terminal.table import typed_cards
from fuzz.inputs import changed, mistyped, result_or_refusal, texts, values
from runs import run_command

DECK = [card_name(card) for card in range(52)]
CARD_WORDS = [*DECK[::3], *"A23456789TJQK", "10", "7♥", "0", "1", "13", "14"]
WORDS = [*CARD_WORDS, *"raise pass r p w l ? ?1 ?2 ?0 drop draw y h score help save ~/hand.json".split(), ","]  # noqa: SIM905


@given(st.permutations(range(52)), st.data())
def test_a_deck_reads_alike_however_it_is_typed(deck, data):
    gap = data.draw(st.text(" ,\t\r\n\xa0", min_size=1, max_size=3))
    spell = data.draw(st.sampled_from([str.upper, str.lower, lambda name: name.replace("10", "T").replace("h", "♥️")]))
    typed = "\ufeff" + gap.join(spell(card_name(card)) for card in deck) + gap
    assert parse_cards(typed) == parse_cards(typed.splitlines()) == parse_cards(gap.join(map(str, deck))) == deck


@given(values | mistyped(" ".join(DECK)) | changed(DECK) | changed(list(range(52))))
def test_any_deck_is_dealt_whole_or_refused(deck):
    env = baraha.env("1234")
    with result_or_refusal():
        env.reset(seed=0, options={"deck": deck})
        assert deck is None or sorted(parse_cards(deck)) == list(range(52))


@given(values | st.sampled_from(CARD_WORDS).flatmap(mistyped))
def test_anything_is_a_rank_or_refused(rank):
    with result_or_refusal():
        assert parse_rank(rank) in range(1, 14)


@given(st.lists(st.integers(0, 51), max_size=5, unique=True), st.booleans(), st.data())
def test_typed_cards_come_from_the_hand_once_each(hand, suits_matter, data):
    words = words_of(data.draw(mistyped(card_names(hand), st.sampled_from(CARD_WORDS) | texts)))
    with result_or_refusal():
        picked = typed_cards(words, hand, suits_matter)
        assert len(set(picked) & set(hand)) == len(picked) == len(words)


lines = st.lists(st.sampled_from(WORDS), max_size=2).map(" ".join) | texts | texts.map("save {}".format)


@pytest.mark.parametrize("table", ["1234 --players 2", "123pass --players 3 --option max_passes=2"])
@settings(max_examples=settings().max_examples // 4)
@given(st.integers(0, 99), st.lists(lines, min_size=10, max_size=40))
def test_a_match_outlasts_whatever_is_typed(table, seed, typed):
    keys = io.TextIOWrapper(io.BytesIO("\n".join(typed).encode(errors="surrogatepass")), encoding="utf-8")
    with mock.patch("sys.stdin", keys), redirect_stdout(io.StringIO()) as shown:
        assert run_command(f"play {table} --bots greedy --seed {seed}") == 0
    assert shown.getvalue().endswith("Thanks for playing.\n")
