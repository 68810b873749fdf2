"""Moves as people and language models write them: the one move that is meant, or a refusal with its reason."""

import random
from collections import Counter

import pytest

import baraha
from baraha import BarahaError
from baraha.cards import card_name, parse_cards, rank_of, suit_of
from referee.thai_1234 import cards_played
from referee.views import legal


def facing(count_card, hand):
    """A table of two whose opener holds these five cards."""
    hand, turned_up = parse_cards(hand), parse_cards(count_card)
    rest = [card for card in range(52) if card not in hand + turned_up]
    dealt = [card for pair in zip(hand, rest[-5:], strict=True) for card in pair]
    env = baraha.env("1234", 2)
    env.reset(options={"deck": dealt + turned_up + rest[:-5], "dealer": 1})
    return env


def read(env, text):
    return env.describe_action(env.parse_action(text))


ACE_AND_FIVE = ("2c", "As 5d 9c Jh Kd")
TEN = ("10c", "Ac 2h 4h 6h Qs")
FIVES = ("6c", "2d 5s 5d 3h Kc")


@pytest.mark.parametrize(
    ("table", "text", "move"),
    [
        (ACE_AND_FIVE, "raise with the 5", "raise to 5 with 5d"),
        (ACE_AND_FIVE, "raise to 5 with a 5", "raise to 5 with 5d"),
        (ACE_AND_FIVE, "raise to 6 with a 5", "raise to 6 with As 5d"),
        (ACE_AND_FIVE, "I'll play an ace and a five", "raise to 6 with As 5d"),
        (ACE_AND_FIVE, "raise with A and 5", "raise to 6 with As 5d"),
        (ACE_AND_FIVE, "raise by 4", "raise to 6 with As 5d"),
        (ACE_AND_FIVE, "play As as a pass", "pass with As"),
        (TEN, "A 4 6", "raise to 11 with Ac 4h 6h"),
        (TEN, "play 2h 4h 6h as a pass play", "pass with 2h 4h 6h"),
        (TEN, "pass with three hearts", "pass with 2h 4h 6h"),
        (TEN, "pass at 10 with the ace of clubs", "pass with Ac"),
        (TEN, "2h + Qs = 14", "raise to 14 with 2h Qs"),
        (TEN, "raise the count from 10 to 11", "raise to 11 with Ac 4h 6h"),
        (FIVES, "raise with a pair of fives", "raise to 10 with 5d 5s"),
        (FIVES, "raise with two 5s", "raise to 10 with 5d 5s"),
        (FIVES, "pass with my fives and the king", "pass with 5d 5s Kc"),
        (FIVES, "5d 3h (8)", "raise to 8 with 3h 5d"),
        (FIVES, "raise with a king", "raise to 13 with Kc"),
        (FIVES, "I must drop out.", "drop"),
    ],
)
def test_a_sentence_with_one_meaning(table, text, move):
    assert read(facing(*table), text) == move


@pytest.mark.parametrize(
    ("table", "text", "reason"),
    [
        (ACE_AND_FIVE, "raise with a 5", "'5d' or 'As 5d'"),
        (("5c", "As 5d 9c Jh Kd"), "raise with a 5", "'5d' or 'As 5d'"),  # although only the second is legal
        (ACE_AND_FIVE, "play 5d as raise", "ace of spades"),
        (("2c", "Ah 5d 9c Jh Kd"), "Ah, raise with 5d", "after 'raise'"),
        (ACE_AND_FIVE, "1", "no card is written 1"),
        (TEN, "12", "no card is written 12"),
        (TEN, "2) Qs", "not part of a move"),
        (TEN, "2 - raise with Qs", "after 'raise'"),
        (TEN, "raise 2", "'2h' or 'Qs'"),
        (TEN, "raise to 12", "'Qs' or '2h 4h 6h'"),
        (TEN, "raise by 1 to 12 with Qs", "more than one new count"),
        (TEN, "raise from 9 with Qs", "the count is 10"),
        (TEN, "Qs or Ac", "'or' is not part of a move"),
        (TEN, "Qs\nAc", "reasoning"),
        (TEN, "don't raise with Qs", "not part of a move"),
        (TEN, "raise with Qs?", "not part of a move"),
        (TEN, "raise with Qs and draw 2", "two moves"),
        (TEN, "raise with 2h and pass with Qs", "more than one move"),
        (TEN, "pass", "which cards"),
        (TEN, "drop the queen", "not part of a move"),
        (TEN, "draw 4", "from 0 to 3"),
        (FIVES, "raise with 2 5s", "'2d 5s' or '5d 5s'"),
        (FIVES, "raise with my 5s", "'5s' or '5d 5s'"),
        (FIVES, "raise with 3 and 5", "with the suits"),
        (FIVES, "raise with three fives", "do not hold all of"),
    ],
)
def test_a_sentence_with_two_meanings_or_none(table, text, reason):
    with pytest.raises(BarahaError, match=reason):
        facing(*table).parse_action(text)


def test_a_bare_number_is_a_draw_when_one_is_due():
    env = facing(*TEN)
    env.step(env.parse_action("pass with 2 4 6"))
    texts = ("1", "2", "two cards", "take a card", "draw none", "I won't draw", "Draw: 3")
    assert [read(env, text) for text in texts] == [f"draw {cards}" for cards in (1, 2, 2, 1, 0, 0, 3)]


@pytest.fixture
def two_unseen():
    """The seat to move holds A 3 ? ?."""
    env = baraha.env("123pass", 3)
    env.reset(options={"deck": "Ac Ad Ah 2c As 2h 2d 3d 3h 3c 2s 3s", "dealer": 2})
    for action in (5, 0, 0, 5, 0, 0):
        env.step(action)
    return env


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("pass a 3", 1),
        ("pass a", 0),
        ("pass 3 to the left, then watch", 5),
        ("Pass the ace. Watch the table.", 4),
        ("pass slot 3", 3),
        ("pass the oldest unseen card and watch", 6),
        ("pass ? in slot 3 and look", 3),
        ("I slap the table!", 8),
    ],
)
def test_a_pass_with_one_meaning(two_unseen, text, action):
    assert two_unseen.parse_action(text) == action


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1", "no card is written 1"),
        ("pass card 3", "not part of a move"),
        ("pass the unseen card", "slots 2 and 3"),
        ("pass the 3 in slot 2", "not in slot 2"),
        ("pass slot 4", "0 to 3"),
        ("pass 3 and look at the table", "either"),
        ("pass 3 and watch my cards", "either"),
        ("pass 3 and look and watch", "both"),
        ("pass 3 and watch out for nothing", "not part of a move"),
        ("pass 3 and do not watch", "not part of a move"),
        ("pass the 3 and the ace", "more than one card"),
        ("pass the 2", "hold no 2"),
    ],
)
def test_a_pass_with_two_meanings_or_none(two_unseen, text, reason):
    with pytest.raises(BarahaError, match=reason):
        two_unseen.parse_action(text)


# Each of these gives its move for certain, whatever else it mentions.
REPLIES = [
    "{move}",
    "[{move}]",
    "\\boxed{{{move}}}",
    "$$\n\\boxed{{\\text{{{move}}}}}\n$$",
    "**{move}**",
    "```\n{move}\n```",
    "I will {move} because it keeps my options open.",
    "<think>Perhaps [{other}]. Or \\boxed{{{other}}}?</think>\n\n{move}",
    "[<think>Perhaps {other}.</think> {move}]",
    "I could {other}, but that seems weak.\r\n\r\nFinal answer: {move}",
    "**Answer:** {move}. That is better than the rest.",
    "At first I liked \\boxed{{{other}}}. On reflection: \\boxed{{{move}}}.",
    "I thought of [{other}], but the best here is [{move}].",
    "Options:\n[{other}]\n[{move}]\nThe second is safer.\nI choose [{move}]",
    "[{move}]\n\nThis keeps my options open.",
    "<answer>\n{move}\n</answer> Good luck!",
    '{{"move": "{move}", "reason": "I also considered [{other}]"}}',
    "There is no risk if I do not wait and choose [{move}]",
    "I choose [{move}]. No other move is as safe.",
    "[{move}]\nWaiting any longer would be risky.",
    "It is a close thing.\nSo, I'll {move}.",
]
# None of these settles on a move.
DOUBTFUL_REPLIES = [
    "{other} or {move}",
    "[{other}] or [{move}]",
    "\\boxed{{{other}}} or \\boxed{{{move}}}",
    "[{other}]\n[{move}]",
    "- {other}\n- {move}",
    "I do not {move}",
    "I will not choose [{move}]",
    "[{other}] is better than [{move}]",
    "I don't think I should play \\boxed{{{move}}}",
    "Should I choose [{move}]?",
    "<think>I like [{move}]",
    "One option is [{move}], which would leave me with",
    "[{other}]\nOn reflection [{move}] is better.",
    "\\boxed{{{other}}}\nI also considered [{move}].",
    "[{move}]\nNo, wait, better is [something else]",
    "{move}. No, wait, that is bad.",
    "[{move}]\nActually, {other}.",
    "\\boxed{{{move}}}. But wait, that would be a mistake.",
    "Your legal moves:\n[{move}]\n[{other}",
    "The worst move is [{move}]",
    "If I play [{move}]",
]


@pytest.mark.parametrize("reply", REPLIES)
def test_the_final_answer_is_found(reply):
    text = reply.format(move="pass with Ac", other="raise to 12 with Qs")
    assert read(facing(*TEN), text) == "pass with Ac"


@pytest.mark.parametrize("reply", DOUBTFUL_REPLIES)
def test_a_reply_that_does_not_settle_is_refused(reply):
    with pytest.raises(BarahaError):
        facing(*TEN).parse_action(reply.format(move="pass with Ac", other="raise to 12 with Qs"))


def test_cards_that_a_reply_only_mentions_are_not_played():
    env = facing(*TEN)
    assert read(env, "I raise with [2h] and [Qs]") == "raise to 14 with 2h Qs"
    assert read(env, "My hand is [Ac Qs].\nI raise with Qs.") == "raise to 12 with Qs"
    assert read(env, "x" * 2_000_000 + "\n[Qs]") == "raise to 12 with Qs"
    for text in ("I raise with Qs, keeping [Ac]", "I raise with Qs, keeping **Ac**.", "I would then hold:\nAc"):
        with pytest.raises(BarahaError):
            env.parse_action(text)
    with pytest.raises(BarahaError, match="do not hold Kd"):
        env.parse_action("I like [raise with Qs], but the best of all is [raise with Kd]")


RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king".split()  # noqa: SIM905
SUIT_WORDS = ["clubs", "diamonds", "hearts", "spades"]


def card_in_words(card, rng, suits):
    name, rank, suit = card_name(card), RANK_WORDS[rank_of(card) - 1], suit_of(card)
    if suits:
        return rng.choice([name, name[:-1] + "♣♦♥♠"[suit] + "\ufe0f", f"the {rank} of {SUIT_WORDS[suit]}"])
    article = rng.choice(["", "the ", "my ", "an " if rank in ("ace", "eight") else "a "])
    return article + rng.choice([name[:-1], rank])


def sentence_1234(env, action, rng):
    """A sentence for an action, and whether it must be understood: it has the move's own verb, and every suit."""
    if action > 62:
        number = rng.choice([action - 63, ["no", "one", "two", "three"][action - 63]])
        verb = rng.choice(["draw", "take", "pick up"])
        return f"{verb} {number} cards", verb == "draw"
    fields = env.split_observation(env.observe(env.agent_selection))
    hand = (4 * fields["hand_rank"].nonzero()[1] + fields["hand_suit"].nonzero()[1]).tolist()
    cards, suits = list(cards_played(hand, action)), rng.random() < 0.5
    rng.shuffle(cards)
    named = rng.choice([" ", ", ", " and ", " + "]).join(card_in_words(card, rng, suits) for card in cards)
    total = sum(map(rank_of, cards))
    if action > 30:
        forms = [f"pass with {named}", f"play {named} as a pass", f"make a pass play using {named}"]
    else:
        rise = total - fields["count"]
        forms = [f"raise with {named}", f"raise by {rise} with {named}", f"play {named} to raise the count to {total}"]
    if rng.random() < 0.2:
        return f"play {named}", False
    return rng.choice(forms), suits


def sentence_123pass(env, action, rng):
    fields = env.split_observation(env.observe(env.agent_selection))
    slot, one_hot = action % 4, fields["hand_rank"][action % 4]
    card = card_in_words(4 * one_hot.argmax(), rng, suits=False) if one_hot.any() else "the unseen card"
    watch = rng.choice([" and watch", ", watching the table", " to the left and then watch the table"])
    gaze = watch if action > 3 else rng.choice(["", " and look", " while looking at my cards"])
    if rng.random() < 0.5:
        return f"pass {card} from slot {slot}{gaze}", True
    return f"pass {card}{gaze}", bool(one_hot.any())


def same_move(env, first, second):
    """In 1-2-3 Pass, seen cards of one rank are alike."""
    words = [env.describe_action(action) for action in (first, second)]
    alike = [text[: text.find(" in slot")] + text[-9:] for text in words if "slot" in text and "unseen" not in text]
    return first == second or (len(alike) == 2 and alike[0] == alike[1])


def decisions(game, rng):
    """A table at each of many choices, with the legal actions there."""
    for seed in range(10**6):
        env = baraha.env(game, **({"ranks": "A 2 3 4 5 8 J"} if game == "1234" and seed % 2 else {}))  # rich in aces
        env.reset(seed=seed)
        for _ in range(30):
            if env.terminations[env.agent_selection]:
                break
            actions = legal(env.observe(env.agent_selection))
            if len(actions) > 1:
                yield env, actions
            env.step(rng.choice(actions))


def test_a_written_move_is_read_as_meant_or_refused_and_never_as_another(game):
    rng, outcomes = random.Random(26), Counter()
    write = sentence_1234 if game == "1234" else sentence_123pass
    for _, (env, actions) in zip(range(300), decisions(game, rng), strict=False):
        action = rng.choice(actions)
        sentence, complete = write(env, action, rng)
        other = env.describe_action(rng.choice([other for other in actions if other != action]))
        text = rng.choice(REPLIES).format(move=rng.choice([str, str.upper, str.capitalize])(sentence), other=other)
        try:
            found = env.parse_action(text)
        except BarahaError as error:
            assert not complete, (text, error)
            outcomes["refused"] += 1
        else:
            assert same_move(env, found, action), text
            outcomes["read"] += 1
        with pytest.raises(BarahaError):
            env.parse_action(rng.choice(DOUBTFUL_REPLIES).format(move=env.describe_action(action), other=other))
    assert outcomes["read"] > 4 * outcomes["refused"] > 0
