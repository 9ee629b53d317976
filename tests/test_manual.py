"""The manual's examples run, and its generated parts are current. `make docs` checks links."""

import re
import runpy
from functools import partial

import matplotlib.pyplot as plt
import pytest

import jetsmith as js
from jetsmith.sim import pileup
from jetsmith.sim.job import GenerateJob
from jetsmith.sim.sample import Sample
from manual.givens import prepare, whole_events
from manual.reader import MOST_EVENTS, ROOT, Reader, blocks_of

PAGES = [
    page
    for page in (*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md")))
    if "reference" not in page.relative_to(ROOT).parts and blocks_of(page)
]


@pytest.fixture
def small(monkeypatch):
    """Cuts every sample and training short."""
    generate, sample_of = js.generate, Sample.of

    def few_events(process, events, **options):
        return generate(process, min(events, MOST_EVENTS), **options)

    # Multiple interactions take most of Pythia's time to start. Minimum bias cannot do without
    # them, so other events are the pile-up.
    def without_mpi(process, **options):
        return sample_of(process, **options | {"variation": options.get("variation") or "no-mpi"})

    monkeypatch.setitem(vars(js), "generate", few_events)
    monkeypatch.setattr(Sample, "of", without_mpi)
    monkeypatch.setattr(GenerateJob, "holds_gil", False)  # a worker would not see these changes
    monkeypatch.setattr(pileup, "minimum_bias", lambda *_, **__: whole_events())
    monkeypatch.setattr(pileup, "_latest", {})
    once = {"epochs": 1, "iterations": 1, "replicas": 0}
    monkeypatch.setitem(vars(js), "omnifold", partial(js.omnifold, **once))
    monkeypatch.setattr(js.train, "unfold", partial(js.train.unfold, **once))
    for name in ("fit", "select_features", "compare_features", "run"):
        monkeypatch.setattr(js.train, name, partial(getattr(js.train, name), epochs=1))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples(page, small, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = Reader(page, request)
    prepare(reader)
    reader.follow()
    plt.close("all")
    if page.name == "migrating.md":
        calls = re.findall(r"^\|.*\| `(js\.[^`]+)` \|$", page.read_text("utf-8"), re.M)
        assert len(calls) > 20
        for call in calls:
            eval(call, reader.names)


def test_the_generated_pages_are_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs" / "tools" / "reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "run `make reference`"
    assert set(ROOT.glob("docs/reference/**/*.md")) <= set(pages)
