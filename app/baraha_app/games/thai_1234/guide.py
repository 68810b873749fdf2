"""1234, for a newcomer."""

from baraha_app.hosts.host import Guide

GUIDE = Guide(
    origin="Thailand",
    summary="Play cards that add up to 1, 2, 3 or 4 more than the count. The last player who still can, wins.",
    rules={
        "The aim": [
            "Be the last player in. Everyone holds five cards, and a card turned up sets the first count.",
            "A card is worth its rank: an ace is 1, a jack 11, a queen 12 and a king 13.",
        ],
        "On your turn": [
            "Raise: play any cards that add up to 1, 2, 3 or 4 more than the count. Their total is the new count.",
            "Or make a pass play, which leaves the count alone.",
            "Then draw up to three cards, never holding more than five.",
            "If you can do neither, you drop out of the hand. You may not drop by choice.",
        ],
        "Pass plays": [
            "One ace.",
            "Three cards of one suit, or three of one rank.",
            "A pair (ace to 10) with one jack, queen or king.",
            "Two different pairs (ace to 10).",
        ],
        "The end": [
            "If the stock runs out first, those still in show their hands, and the highest single card wins.",
            "The winner deals next. Players who tie share the point, and draw for the deal.",
        ],
    },
    hand="hand",
    score="Wins",
    chance="chance to win",
    bots={"greedy": "Follows one simple rule: raise as far as it can with low cards, and always draw."},
)
