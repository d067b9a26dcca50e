"""Builds the manual, with the extra `docs` installed: sphinx-build -W docs site"""

import re
from pathlib import Path

import mazeworld

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
# How the docstrings begin that named tuples and torch supply by themselves.
NOT_OURS = ("Alias for field", "Create new instance of", "Initialize internal Module")
HIDDEN_COLON = "\ue000"

project = "mazeworld"
release = mazeworld.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
myst_heading_anchors = 4
highlight_language = "text"
smartquotes_action = "D"  # Dashes only: curly quotes would spoil strings in the docstrings.

default_role = "code"
autoclass_content = "both"
autodoc_default_options = {"exclude-members": "set_fit_request"}  # scikit-learn adds it.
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


def before_napoleon(app, kind, name, value, options, lines):
    """Drop what is not ours, and hide each colon that Napoleon would take for the end of a type."""
    if lines and lines[0].startswith(NOT_OURS):
        lines.clear()
    for index, line in enumerate(lines):
        follows_returns = index > 0 and lines[index - 1].strip() == "Returns:"
        if follows_returns or (index == 0 and kind in ("attribute", "property")):
            lines[index] = line.replace(":", HIDDEN_COLON)


def after_napoleon(app, kind, name, value, options, lines):
    """Show those colons again. Leave out the types of attributes, as their text gives the shape."""
    lines[:] = [
        line.replace(HIDDEN_COLON, ":") for line in lines if not line.startswith(":vartype")
    ]


def setup(app):
    app.connect("source-read", adapt_links)
    app.connect("autodoc-process-docstring", before_napoleon, priority=400)
    app.connect("autodoc-process-docstring", after_napoleon, priority=600)
