"""Card numbers and names."""

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
SUITS = "cdhs"


def rank(card):
    """Ace is 1 and king is 13."""
    return card // 4 + 1


def suit(card):
    return card % 4


def name(card):
    return RANKS[rank(card) - 1] + SUITS[suit(card)]


def cards(text):
    """The numbers of the cards in a text such as "Ac 10h", in the order written."""
    return [4 * RANKS.index(word[:-1]) + SUITS.index(word[-1]) for word in text.split()]
