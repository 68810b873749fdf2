"""The table in a browser: the page under `static`, the API that it plays through, and the matches that are kept.

A command from a page goes through `routes` to the match's `Room`. The room has its `Match` carry it out, has the
`Store` write the result, and only then pushes it to every page, each through its own `Feed`.
"""
