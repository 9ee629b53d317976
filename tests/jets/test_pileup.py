import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from oracle import assert_same_jets, cartesian, reference
from toys import particles_of, scattered


@pytest.fixture
def busy(particles, rng):
    hard = particles[["pt", "eta", "phi", "mass"]][:6]
    return cartesian(ak.concatenate([hard, scattered(rng, [1500] * 6)], axis=1))


@pytest.mark.parametrize(("algorithm", "area"), [("antikt", "active"), ("kt", "voronoi")])
def test_subtracted_jets_are_fastjets(busy, algorithm, area):
    options = {"algorithm": algorithm, "radius": 0.5, "min_pt": 15, "max_abs_eta": 3.0}
    jets = ak.flatten(js.cluster(busy, area=area, subtract_rho=True, engine="native", **options))
    ghost_reach = 3.0 + 2 * 0.5 if area == "active" else 0
    found = reference(busy).subtract(algorithm, 0.5, 15, 3.0, ghost_reach, 2.5, 0.55)
    assert len(jets) > 30
    assert_same_jets(jets, found, extra=("area", "pileup_density"))


def test_subtraction_leaves_no_negative_energy(busy):
    """FastJet's Subtractor does, for a few soft jets; their rapidity then has the wrong sign."""
    jets = ak.flatten(
        js.cluster(busy, algorithm="kt", radius=0.5, area="voronoi", subtract_rho=True)
    )
    assert ak.all(jets["eta"] * jets["rapidity"] >= 0)
    assert ak.all(jets.pt > 0)


def test_a_lone_particle_has_the_area_of_a_circle():
    events = particles_of([[50.0], [50.0], []], [[0.0], [7.0], []])
    jets = js.cluster(events, radius=1.0, area="active", ghost_area=0.005)
    assert_allclose(ak.flatten(jets.area), np.pi, rtol=0.02)


def test_areas_do_not_depend_on_other_events(busy):
    whole = js.cluster(busy, radius=0.4, min_pt=20, area="active", threads=2)
    alone = js.cluster(busy[4:5], radius=0.4, min_pt=20, area="active", threads=1)
    assert_array_equal(whole.area[4], alone.area[0])


def test_density_of_an_even_spread(rng):
    event = ak.with_field(scattered(rng, [100_000], eta_range=2.5), 0.01, "pt")
    rho = js.median_density(ak.with_field(event, 0.0, "mass"))
    assert rho[0] == pytest.approx(1000 / (5 * 2 * np.pi), rel=0.02)


def test_soft_killer_is_the_contribs(busy):
    kept = js.soft_killer(busy, cell_size=0.5, max_abs_rapidity=3.0)
    found = reference(busy).soft_killer(3.0, 0.5)
    assert_array_equal(ak.flatten(kept.place), found.places)
    assert ak.all(ak.num(kept) < ak.num(busy) / 2)
    jets = js.cluster(busy, radius=0.4, soft_killer=0.5, grid_rapidity=3.0)
    assert ak.array_equal(jets, js.cluster(kept, radius=0.4))


def test_particles_on_the_edges_of_cells_fall_as_in_fastjet(rng, instruction_set):
    """With cells of 0.5 × 2π/13, every particle lies on an edge, within rounding."""
    rows, columns = rng.integers(-7, 8, (4, 300)), rng.integers(-6, 7, (4, 300))
    pt = rng.uniform(1, 9, (4, 300))
    events = cartesian(ak.from_regular(particles_of(pt, rows * 0.5, columns * (2 * np.pi / 13))))
    kept = js.soft_killer(events, cell_size=0.5, max_abs_rapidity=3.0)
    assert_array_equal(ak.flatten(kept.place), reference(events).soft_killer(3.0, 0.5).places)


@pytest.mark.parametrize("cell_size", [0.55, 0.9, 3.0])  # 99, 42 and 4 cells
def test_density_is_fastjets(busy, cell_size, instruction_set):
    found = reference(busy).subtract("kt", 0.5, 15, 3.0, 0, 2.5, cell_size)
    rho = js.median_density(busy, cell_size=cell_size)
    assert_allclose(rho[found.lists], np.array(found.values)[:, -1], 1e-13)
