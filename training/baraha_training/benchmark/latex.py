"""The rankings as LaTeX tables, in which any name compiles and prints as typed. They need no package."""

from collections.abc import Sequence

from baraha_training.benchmark.results import Results
from baraha_training.benchmark.tables import ranking_table

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    # The default font has other signs in these places.
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # At the start of a row, the end of the last one would take these as its argument.
    "[": "{[}",
    "*": "{*}",
}
# XeLaTeX and LuaLaTeX print any letter that the document's font has. pdfLaTeX knows only some, in the encoding T1, and
# stops at the others, so for those it gets the code point.
_LETTER = r"""\providecommand{\barahaletter}[2]{\ifdefined\Umathcode#1\else\ifcsname u8:\detokenize{#1}\endcsname
{\fontencoding{T1}\selectfont#1}\else[U+#2]\fi\fi}%"""


def ranking_in_latex(results: Results) -> str:
    """One `tabular`, in which each task has its title, its headings and its rows."""
    tables = {label: ranking_table(task) for label, task in results.tasks.items()}
    width = max((len(table.headings) for table in tables.values()), default=1)
    lines = [_LETTER, rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}"]
    for label, task in results.tasks.items():
        title = escaped(f"{label}: {task.title}, {task.better} is better")
        lines += [r"\hline", rf"\multicolumn{{{width}}}{{l}}{{\textbf{{{title}}}}} \\"]
        lines += [_row(cells) for cells in [tables[label].headings, *tables[label].rows]]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def escaped(text: str) -> str:
    parts = []
    for before, letter in zip(f" {text}", text, strict=False):
        if not letter.isascii():
            parts.append(rf"\barahaletter{{{letter}}}{{{ord(letter):04X}}}")
        elif letter == before and letter in "-, ":  # Two of these would print as one sign.
            parts.append(r"\ " if letter == " " else rf"\kern0pt{letter}")
        else:
            parts.append(_ESCAPES.get(letter, letter))
    return "".join(parts)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"
