"""The sizes in docs/limits.md are refused before the work that they would cause."""

import gzip
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from jetsmith.io.tables import hepmc
from jetsmith.jets.spaces import Hdbscan
from jetsmith.stats.topics.tables.files import read_histograms
from jetsmith.support.expressions import Expression
from jetsmith.support.text_files import read_text
from toys import particles_of, scattered

MANUAL = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()


def spread(count, width=0.5):
    return scattered(np.random.default_rng(0), [count], eta_range=width, phi_range=width)


def coincident(count):
    return ak.unflatten(particles_of(np.linspace(1, 2, count), eta=0.3, phi=1.0), [count])


def singles(count):
    return ak.unflatten(particles_of(np.ones(count)), 1)


def hdbscan(count):
    Hdbscan().labels(np.array([0, count]), np.zeros((count, 3)), np.ones(count), threads=1)


LIMITS = {
    "event": (200_000, lambda n: js.cluster(spread(n), radius=0.4)),
    "e+e-": (20_000, lambda n: js.cluster(spread(n), algorithm="ee_kt", n_jets=2)),
    "direction": (1_000, lambda n: js.cluster(coincident(5 * n), radius=0.4)),
    "direction in a jet": (1_000, lambda n: js.soft_drop(coincident(5 * n))),
    "trim": (50_000, lambda n: js.trim(spread(n))),
    "soft_drop": (50_000, lambda n: js.soft_drop(spread(n))),
    "lund_plane": (50_000, lambda n: js.lund_plane(spread(n))),
    "observe": (50_000, lambda n: js.observe(spread(n), "e2")),
    "hep_top_tagger": (50_000, lambda n: js.hep_top_tagger(spread(n))),
    "showers": (50_000, lambda n: js.shower_deconstruction(spread(n), radius=1)),
    "triples": (5_000, lambda n: js.observe(spread(n), "d2")),
    "hard pieces": (
        64,
        lambda n: js.hep_top_tagger(
            spread(9 * n), preset="original", max_piece_mass=0, mass_drop=1
        ),
    ),
    "subjets": (10, lambda n: js.shower_deconstruction(spread(3), radius=1, max_subjets=n)),
    "axes": (1_000, lambda n: js.observe(spread(3), {"name": "tau", "n": n}, radius=1)),
    "pixels": (1_024, lambda n: js.images(spread(3), radius=1, pixels=n)),
    "channels": (32, lambda n: js.images(spread(3), radius=1, channels=["all"] * n)),
    "images": (5 * 10**9, lambda n: js.images(singles(n // 10**6 + 1), radius=1, pixels=1000)),
    "pairs": (10**9, lambda n: js.match(spread(10**5), spread(n // 10**5 + 1), max_delta_r=1)),
    "close pairs": (10**7, lambda _: js.match(*[spread(3200)] * 2, max_delta_r=9, unique=True)),
    "emd": (5_000, lambda n: js.emd.matrix(spread(n), radius=1)),
    "matrix": (25 * 10**8, lambda n: js.emd.matrix(singles(int(n**0.5) + 1), radius=1)),
    "hdbscan": (50_000, hdbscan),
    "formula": (10_000, lambda n: Expression("1" * n)),
    "threads": (4_096, lambda n: js.trim(spread(3), threads=n)),
    "generate": (1_000_000, lambda n: js.generate("dijet", n)),
    "pile-up": (1_000, lambda n: js.simulate(None, pileup=n)),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(name):
    limit, call = LIMITS[name]
    assert f" {limit:,} " in MANUAL
    with pytest.raises(ValueError, match=rf"\b({limit}|{limit:,})\b"):
        call(limit + 1)


def test_large_events_and_jets_are_within_the_limits():
    assert ak.sum(ak.num(js.cluster(spread(30_000, 3), radius=0.4).constituents, axis=2)) == 30_000
    assert js.soft_drop(spread(50_000)).pt[0] > 0


def test_files_that_would_fill_the_memory(tmp_path, monkeypatch):
    (large := tmp_path / "large.toml").write_bytes(bytes((16 << 20) + 1))
    with pytest.raises(ValueError, match="over 16 MiB"):
        read_text(large)

    lines = [f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}" for i in range(60)]
    (aliases := tmp_path / "aliases.yaml").write_text("\n".join(["a0: &a0 {x: 1}", *lines]))
    with pytest.raises(ValueError, match="aliases written out, it is over 16 MiB"):
        read_histograms(str(aliases), None)

    monkeypatch.setattr(hepmc, "MAX_EVENT_BYTES", 8 << 20)
    endless = b"HepMC::Asciiv3-START_EVENT_LISTING\nE 0 0 0\n" + bytes(12 << 20)
    (tmp_path / "endless.gz").write_bytes(gzip.compress(endless, 1))
    with pytest.raises(OSError, match="an event is over 8 MiB"):
        list(js.read(tmp_path / "endless.gz"))
