"""The table in a browser: a small JSON API, and the page under `static`."""
