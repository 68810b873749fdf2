"""A host runs a match of one game for people: it reads their moves, and tells each what their seat may see.

The terminal and the browser only show what a host tells them, so neither holds a rule. This package has what the hosts
of all games share. Each game's own host is in `baraha_app.games`.
"""
