"""1-2-3 Pass, for a newcomer."""

from baraha_app.games.pass_123.timing import FALSE_START
from baraha_app.hosts.host import Guide

GUIDE = Guide(
    origin="Philippines",
    summary="Pass cards left until someone has four of a kind. Then every hand slaps the table, and the last loses.",
    rules={
        "The aim": [
            "Do not be the last hand on the pile. A round has one loser, and the table keeps a tally of losses.",
        ],
        "Passing": [
            'You hold four cards. On each shout of "1 2 3 Pass!" everyone passes one left and gets one from the right.',
            "Look at your cards, and you see what arrives, but you notice the pile late.",
            "Watch the table, and you see the pile at once, but the card arrives unseen until you next look.",
        ],
        "The race": [
            "Whoever sees four of a kind in their hand slaps the table. If nobody else has four, they are safe.",
            "The pile can start at any moment of a shout. Slap as soon as you see a hand on the table.",
            f"A slap with no pile is a false start. Each one adds {FALSE_START} s to your time in that round.",
            "In untimed play there is no hurry: your time is drawn like a bot's, and where you look still counts.",
            "If nobody has four of a kind by the pass limit, everyone loses.",
        ],
    },
    hand="round",
    score="Losses",
    chance="chance to be safe",
    bots={
        "greedy": "Always studies its cards. It collects a set quickly, and is slow to see the pile.",
        "watcher": "Never looks at its cards, so it never collects a set. Among these, most rounds run to the limit.",
    },
)
