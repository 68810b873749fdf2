"""`baraha bots`."""


def bots() -> None:
    """List the bots, with what each is and how it was made."""
    from baraha.bots.catalogue import catalogue
    from baraha.games import find_game, game_ids

    for game in map(find_game, game_ids()):
        print(f"{game.name} ({game.min_players} to {game.max_players} players)")
        for listing in catalogue(game):
            print(f"  {listing.name:<12}{listing.about}\n  {'':<12}Made: {listing.made}")
        print()
    print("A BOT may also be the path of a bot file, or module:attribute.")
