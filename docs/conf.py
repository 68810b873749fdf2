"""Sphinx's settings for the manual. `make docs` builds it."""

import sys
from pathlib import Path

import baraha

DOCS = Path(__file__).parent
sys.path[:0] = [str(DOCS), str(DOCS.parent / "tests")]  # `generated.py`, and the public surface that it documents

project = "Baraha"
author = "The Baraha project"
release = baraha.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "generated"]
exclude_patterns = ["_build"]
nitpicky = True

myst_enable_extensions = ["deflist"]
myst_heading_anchors = 3

# Docstrings mark code as Markdown does, and give shapes in place of types.
default_role = "code"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
add_module_names = False
toc_object_entries_show_parents = "hide"
python_maximum_signature_line_length = 70

html_theme = "furo"
html_title = f"Baraha {release}"
html_favicon = "../app/baraha_app/web/static/icon.svg"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
