"""The manual's links lead somewhere, and the examples that need no file of the user's run."""

import re
from pathlib import Path

import pytest

import jetsmith as js

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def first_example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/jets.md",
        "docs/observables.md",
        "docs/top-taggers.md",
        "docs/models/top-w.md",
    ],
)
def test_first_example(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "events.root").symlink_to(Path(js.__file__).parent / "data" / "demo.root")
    monkeypatch.chdir(tmp_path)
    exec(first_example(page), {})
    assert re.search(r"\[\[\d", capsys.readouterr().out)
