"""Builds the manual, with the extra `docs` installed: sphinx-build -W docs site"""

import re
from pathlib import Path

import mazeworld

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent

project = "mazeworld"
release = mazeworld.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
myst_heading_anchors = 4
highlight_language = "text"
smartquotes_action = "D"  # Dashes only: curly quotes would spoil strings in the docstrings.

default_role = "code"
autoclass_content = "both"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"mazeworld {release}"
html_show_copyright = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_theme_options = {
    "light_css_variables": {"color-brand-primary": "#0072B2", "color-brand-content": "#0072B2"},
    "dark_css_variables": {"color-brand-primary": "#56B4E9", "color-brand-content": "#56B4E9"},
}


def adapt_links(app, name, source):
    """The pages link to Markdown files outside docs/, which are no pages of the site.

    The changelog becomes one, the README gives way to the first page, and others are downloads.
    """
    text = source[0]
    if name == "changelog":
        text = re.sub(r"\]\((?!http|#)", "](../", (ROOT / "CHANGELOG.md").read_text("utf-8"))

    def adapted(link):
        path = ((DOCS / name).parent / link[1]).resolve()
        if path.is_relative_to(DOCS):
            return f"](/{path.relative_to(DOCS).as_posix()}{link[2]})"
        pages = {"CHANGELOG.md": f"/changelog.md{link[2]}", "README.md": "/index.md"}
        return f"]({pages.get(path.name, f'path:{link[1]}')})"

    source[0] = re.sub(r"\]\((?!http)([^)#]+\.md)([^)]*)\)", adapted, text)


def keep_colons(app, kind, name, value, options, lines):
    """Napoleon takes the words before an attribute's first colon for its type. Ours state none."""
    if kind in ("attribute", "property") and lines and ":" in lines[0]:
        lines[0] = f": {lines[0]}"


def setup(app):
    app.connect("autodoc-process-docstring", keep_colons, priority=400)
    app.connect("source-read", adapt_links)
