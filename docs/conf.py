"""Makes a site of the repository's plain Markdown. The README's index becomes its sidebar."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]

project = html_title = "jetsmith"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/**/*.md"]
exclude_patterns = [path.name for path in ROOT.iterdir() if path.is_dir() and path.name != "docs"]
myst_heading_anchors = 4
smartquotes = False  # they would turn the -- of an option into a dash
highlight_language = "text"

html_theme = "furo"
html_copy_source = html_show_copyright = html_use_index = False
html_static_path = ["tools/site.css"]
html_css_files = ["site.css"]


def toctree(pages, *options):
    return "\n".join(["\n```{toctree}", ":hidden:", *options, *pages, "```\n"])


def add_sidebar(app, name, source):
    """A bold row of the index starts a group, and the pages in a folder NAME/ go under NAME.md."""
    if name == root_doc:
        _, *parts = re.split(r"^\| \*\*(.+?)\*\*", source[0], flags=re.M)
        for caption, rows in zip(parts[::2], parts[1::2], strict=True):
            cells = "".join(re.findall(r"^\| (\[.+?) \|", rows, re.M))
            links = re.findall(r"\[(.+?)\]\((.+?)\.md\)", cells)
            pages = [f"{title[0].upper()}{title[1:]} <{page}>" for title, page in links]
            source[0] += toctree(pages, f":caption: {caption}")
    elif (ROOT / name).is_dir():
        source[0] += toctree([f"/{name}/*"], ":glob:")


def show_what_is_not_run(app, name, source):
    note = r'<p class="not-run">The tests do not run this example: \1.</p>\n'
    source[0] = re.sub(r"^<!-- not run: (.+) -->$", note, source[0], flags=re.M)


def add_front_page(app, error):
    if error is None:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_sidebar)
    app.connect("source-read", show_what_is_not_run)
    app.connect("build-finished", add_front_page)
