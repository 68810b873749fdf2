"""A review as one page that needs no server."""

import base64
import json
from pathlib import Path

from baraha_app.hosts.host import View

STATIC = Path(__file__).with_name("static")
_SCRIPTS, _STYLES = ("dom", "art", "cards", "chart", "review"), ("base", "cards", "review")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src data: 'unsafe-inline'; style-src 'unsafe-inline'">
<title>Baraha: a hand's review</title>
<style>{styles}</style>
<script type="importmap">{modules}</script>
<noscript>This review needs JavaScript.</noscript>
<main id="review"></main>
<script type="application/json" id="hand">{review}</script>
<script type="module">
import {{ Review }} from "review.js";
new Review(document.getElementById("review"), JSON.parse(document.getElementById("hand").textContent));
</script>
</html>
"""


def review_page(review: View) -> str:
    modules = {}
    for name in _SCRIPTS:
        source = (STATIC / "js" / f"{name}.js").read_bytes().replace(b'from "./', b'from "')
        modules[f"{name}.js"] = "data:text/javascript;base64," + base64.b64encode(source).decode()
    styles = "".join((STATIC / "css" / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
    # With no "<" in it, no name can end the script element.
    data = json.dumps(review).replace("<", "\\u003c")
    return _PAGE.format(styles=styles, modules=json.dumps({"imports": modules}), review=data)
