"""The Python blocks of each page run in order, as one script. `<!-- not run -->` just above a block leaves it out."""

import re
import runpy
import textwrap
from pathlib import Path

import pytest

import baraha.games

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?P<skip><!-- not run\b[^\n]*-->\s*)?^ *```py(?:thon)? *\n(?P<code>.*?)^ *```", re.M | re.S)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def script_of(page):
    """The blocks to run, each on its own lines of the page, so that a traceback points at the right one."""
    script = ""
    for block in BLOCK.finditer(page):
        code = "\n" * page.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"])
        if block["skip"]:
            compile(code, "a block that is not run", "exec")
        else:
            script += code[script.count("\n") :]
    return script


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=name_of)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(baraha.games, "_registered", dict(baraha.games._registered))
    script = tmp_path / f"page_{page.stem}.py"
    script.write_text(script_of(page.read_text(encoding="utf-8")), encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")


def test_blocks_keep_their_lines_and_marked_ones_are_left_out():
    page = "# Title\n```python\na = 1\n```\n<!-- not run: slow -->\n```python\nb = 2\n```\n"
    page += "- Item\n  ```python\n  c = 3\n  ```\n"
    assert {number: line for number, line in enumerate(script_of(page).split("\n"), 1) if line} == {
        3: "a = 1",
        11: "c = 3",
    }


def test_a_marked_block_must_still_be_python():
    with pytest.raises(SyntaxError):
        script_of("<!-- not run -->\n\n```python\nnot python at all\n```\n")


def test_the_readmes_links_lead_somewhere():
    """`make docs` checks those of the manual."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]+)#?([^)"]*)', readme):
        assert (ROOT / path).exists(), path
        headings = re.findall(r"^#+ (.*)", (ROOT / path).read_text(encoding="utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (path, anchor)
