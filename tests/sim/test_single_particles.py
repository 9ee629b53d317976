"""Each boundary and each formula of the detector, one particle at a time."""

import awkward as ak
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import norm

import jetsmith as js
from sim.guns import MASSES, PERFECT, decay, events_of, particle, see, values

MANY = 20_000
FINE_TOWERS = {"towers": [{"edges": [4.0], "rings": 1000, "phi_cells": 4000}], "resolution": []}


def codes(collection):
    return sorted(collection.pdg_id.to_list())


@pytest.mark.parametrize(
    ("code", "radius", "seen"),
    [
        (211, 499, [211]),
        (211, 501, [130]),
        (211, 1299, [130]),
        (211, 1301, [130]),
        (211, 1499, [130]),
        (211, 1501, []),
        (11, 499, [11]),
        (11, 501, [22]),
        (11, 1499, [22]),
        (22, 1301, [22]),
        (22, 1499, [22]),
        (22, 1501, []),
        (13, 499, [13]),
        (13, 501, []),
        (2112, 1499, [130]),
        (12, 0, []),
        (52, 0, []),
        (1000022, 0, []),
        (1000023, 0, []),
    ],
)
def test_where_a_particle_is_made_decides_what_it_leaves(code, radius, seen):
    event = see([particle(code, 50, at=(radius, 0, 0))])
    assert codes(event.particles) == seen
    assert event.particles.energy.to_list() == pytest.approx([50] * len(seen), rel=2e-3)
    assert event.particles.truth_index.to_list() == [0] * len(seen)


@pytest.mark.parametrize(("radius", "seen"), [(501, [211]), (1289, [211]), (1291, [])])
def test_delphes_rules_track_all_that_is_made_in_the_field(radius, seen):
    event = see([particle(211, 50, at=(radius, 0, 0))], decays_in_flight=False)
    assert codes(event.particles) == seen


@pytest.mark.parametrize(("z", "seen"), [(3199, [22]), (3201, [])])
def test_the_ecal_has_the_same_depth_in_the_end_caps(z, seen):
    assert codes(see([particle(22, 5, eta=3, at=(300, 0, z))]).particles) == seen


def test_only_what_is_made_before_the_ecal_bends_and_flies_on():
    sideways = {"phi": np.pi / 2, "eta": 0.0}
    before, within = (
        see([particle(22, 5, at=(radius, 0, 1), **sideways)]).particles[0]
        for radius in (1200, 1301)
    )
    assert before.phi == pytest.approx(np.arccos(1200 / 1300), abs=0.0175)
    assert within.phi == pytest.approx(0, abs=0.0175)


@pytest.mark.parametrize(
    ("code", "daughters", "radius", "seen", "v0s"),
    [
        (310, (211, -211), 4.9, [-211, 211], []),
        (310, (211, -211), 5.1, [-211, 211], [310]),
        (310, (211, -211), 499, [-211, 211], [310]),
        (310, (211, -211), 501, [130, 130], []),
        (310, (111, 111), 100, [22, 22], []),
        (310, (111, 111), 1499, [22], []),
        (310, (111, 111), 1501, [130], []),
        (3122, (2212, -211), 100, [-211, 211], [3122]),
        (-3122, (-2212, 211), 100, [-211, 211], [-3122]),
        (3122, (2112, 111), 100, [22, 130], []),
        (3122, (2112, 111), 1501, [130], []),
        (3112, (2112, -211), 1501, [130], []),
    ],
)
def test_where_a_hadron_decays_decides_what_it_leaves(code, daughters, radius, seen, v0s):
    event = see(decay(code, 40, daughters, radius))
    assert (codes(event.particles), codes(event.v0s)) == (seen, v0s)
    assert ak.sum(event.particles.pt) == pytest.approx(40, rel=0.01)
    for v0 in event.v0s:
        assert (v0.pt, v0.mass, v0.vx) == pytest.approx((40, MASSES[abs(code)], radius))


def test_a_daughter_that_flies_back_from_the_hcal_is_not_counted_twice():
    rows = [particle(3122, 40, status=2), particle(111, 1, at=(1600, 0, 0), status=2, mother=0)]
    event = see([*rows, particle(22, 1, phi=np.pi, at=(1400, 0, 0), mother=1)])
    assert codes(event.particles) == [130]


@pytest.mark.parametrize(("in_flight", "shares"), [(True, {130: 1}), (False, {22: 0.3, 130: 0.7})])
def test_an_undecayed_k_short_is_split_only_by_delphes_rules(in_flight, shares):
    found = see([particle(310, 100)], decays_in_flight=in_flight).particles
    assert dict(zip(found.pdg_id, found.energy / 100, strict=True)) == pytest.approx(
        shares, rel=1e-3
    )


def integrate(row, stop, *, backwards=False):
    """The equation of motion in 3.8 T, solved numerically; the state is position and direction."""
    momentum = np.array([row["px"], row["py"], row["pz"]])
    turning = 0.299792458e-3 * 3.8 * row["charge"] / np.linalg.norm(momentum)
    start = [row["vx"], row["vy"], row["vz"], *momentum / np.linalg.norm(momentum)]
    stop.terminal = True
    return solve_ivp(
        lambda _, state: [*state[3:], turning * state[4], -turning * state[3], 0],
        (0, -1e5 if backwards else 1e5),
        start,
        events=stop,
        rtol=1e-10,
        atol=1e-10,
        max_step=50,
    ).y[:, -1]


@pytest.mark.parametrize("seed", range(12))
def test_helices_follow_the_equation_of_motion(seed):
    random = np.random.default_rng(seed)
    phi, radius = random.uniform(-np.pi, np.pi), random.uniform(0, 300)
    at = (radius * np.cos(phi + 0.2), radius * np.sin(phi + 0.2), random.uniform(-100, 100))
    pt, eta = [0.4, 1.0, 20][seed % 3], random.choice([-1, 1]) * random.uniform(0.4, 1.8)
    row = particle(211 * (-1) ** seed, pt, eta=eta, phi=phi, at=at)

    card = PERFECT | {"hcal": PERFECT["hcal"] | FINE_TOWERS, "inputs": "clusters"}
    event = see([row], card=card, decays_in_flight=False)
    x, y, z = integrate(row, lambda _, s: max(np.hypot(*s[:2]) - 1290, abs(s[2]) - 3000))[:3]
    tower = event.particles[0]
    assert tower.eta == pytest.approx(np.arcsinh(z / np.hypot(x, y)), abs=0.004)
    assert tower.phi == pytest.approx(np.arctan2(y, x), abs=0.0016)

    x, y, z, ux, uy, _ = integrate(row, lambda _, s: s[0] * s[3] + s[1] * s[4], backwards=True)
    for track in event.tracks:
        assert track.phi == pytest.approx(np.arctan2(uy, ux), abs=1e-6)
        assert (track.d0, track.dz) == pytest.approx(
            ((x * uy - y * ux) / np.hypot(ux, uy), z), abs=1e-3
        )
    assert len(event.tracks) == (abs(tower.eta) < 2.5)


def test_a_particle_that_circles_for_ever_is_lost():
    assert len(see([particle(211, 0.3, eta=0.0)]).particles) == 0


@pytest.mark.parametrize(
    ("code", "pt", "eta", "efficiency", "resolution"),
    [
        (211, 0.9, 0.1, 0.70, np.hypot(0.06, 0.9 * 1.3e-3)),
        (211, 50, -1.0, 0.95, np.hypot(0.10, 50 * 1.7e-3)),
        (211, 50, 2.0, 0.85, np.hypot(0.25, 50 * 3.1e-3)),
        (11, 150, 0.2, 0.99, np.hypot(0.03, 150 * 1.3e-3)),
        (13, 2000, 0.2, 0.99 * np.exp(-0.5), np.hypot(0.01, 2000 * 1e-4)),
    ],
)
def test_tracks_have_the_cards_efficiency_and_resolution(code, pt, eta, efficiency, resolution):
    tracks = js.simulate(events_of([particle(code, pt, eta=eta)], MANY), outputs=["tracks"]).tracks
    measured = values(tracks.pt) / pt
    assert len(measured) / MANY == pytest.approx(efficiency, abs=0.012)
    assert (measured.mean(), measured.std()) == pytest.approx((1, resolution), rel=0.025)
    for name in ("d0", "dz"):
        assert values(tracks[name] / tracks[f"{name}_error"]).std() == pytest.approx(1, rel=0.025)


@pytest.mark.parametrize(("pt", "eta"), [(0.09, 0.5), (50, 2.51)])
def test_there_are_no_tracks_outside_the_acceptance(pt, eta):
    assert len(see([particle(211, pt, eta=eta)]).tracks) == 0


@pytest.mark.parametrize(
    ("card", "code", "eta", "width"),
    [
        ("cms", 22, 1.0, 1.64 * np.sqrt(1.6**2 + 200 * 0.11**2 + 0.4**2)),
        ("cms", 22, -2.3, (2.16 + 5.6 * 0.09) * np.sqrt(1.6**2 + 200 * 0.11**2 + 0.4**2)),
        ("cms", 2112, 0.3, np.sqrt(10**2 + 200 * 1.5**2)),
        ("atlas", 22, 0.3, np.sqrt(0.34**2 + 200 * 0.101**2)),
        ("atlas", 2112, 0.33, np.sqrt(6.04**2 + 200 * 0.5205**2 + 1.59**2)),
    ],
)
def test_towers_have_the_cards_resolution(card, code, eta, width):
    events = events_of([particle(code, 200 / np.cosh(eta), eta=eta)], MANY)
    energies = values(js.simulate(events, card=card, outputs=()).particles.energy)
    assert energies.mean() == pytest.approx(200, rel=0.003)
    assert energies.std() == pytest.approx(width, rel=0.025)


def test_a_tower_is_spread_over_its_cell_also_at_the_seam_in_phi():
    events = events_of([particle(2112, 200, eta=-0.1, phi=-np.pi + 1e-3)], 2000)
    found = js.simulate(events, outputs=()).particles
    assert (ak.min(found.eta), ak.max(found.eta)) == pytest.approx((-0.174, -0.087), abs=1e-3)
    assert (ak.min(found.phi), ak.max(found.phi)) == pytest.approx(
        (-np.pi, -np.pi * 35 / 36), abs=1e-3
    )


def test_energy_flow_keeps_what_the_tracks_do_not_explain():
    found = see([particle(211, 300, phi=0.04), particle(130, 20, phi=0.04)]).particles
    assert found.pdg_id.to_list() == [211, 130]
    assert found.pt.to_list() == pytest.approx([300, 20], rel=2e-3)
    assert found.truth_index.to_list() == [0, 1]


def test_the_calorimeter_improves_a_fast_track():
    events = js.simulate(events_of([particle(211, 500)], 4000), outputs=["tracks"])
    flow = ak.sum(events.particles.pt, axis=1)
    assert ak.std(events.tracks.pt) > 300
    assert np.subtract(*np.percentile(flow, [84, 16])) / 2 == pytest.approx(42, rel=0.15)


@pytest.mark.parametrize("code", [321, 2212])
def test_without_identification_every_hadron_gives_a_pions_track(code):
    pions, others = (js.simulate(events_of([particle(-c, 3)], 500)) for c in (211, code))
    assert ak.array_equal(pions.tracks, others.tracks)
    assert pions.particles.type == others.particles.type
    charged = others.particles[others.particles.charge != 0]
    assert set(values(charged.pdg_id)) == {-211}
    assert values(charged.mass) == pytest.approx(MASSES[211], rel=1e-5)


@pytest.mark.parametrize("method", ["cherenkov", "time-of-flight"])
def test_identification_separates_kaons_from_pions_by_three_sigma_at_30_gev(method):
    def tagged_as_kaon(code, pt):
        events = events_of([particle(code, pt, eta=0.0)], MANY)
        tracks = js.simulate(events, identification=method, outputs=["tracks"]).tracks
        kaons = tracks[tracks.pdg_id == 321]
        assert values(kaons.mass) == pytest.approx(MASSES[321])
        assert ak.all(kaons.kaon_probability > 0.33)
        return ak.mean(tracks.pdg_id == 321)

    assert norm.ppf(tagged_as_kaon(321, 30)) - norm.ppf(tagged_as_kaon(211, 30)) == pytest.approx(
        3, abs=0.08
    )
    assert (tagged_as_kaon(321, 5), tagged_as_kaon(211, 5), tagged_as_kaon(2212, 5)) == (1, 0, 0)
    assert tagged_as_kaon(211, 90) > 0.15


@pytest.mark.parametrize("radius", [20, 300])
@pytest.mark.parametrize(("code", "daughters"), [(310, (211, -211)), (3122, (2212, -211))])
def test_vertex_pulls_have_unit_width(code, daughters, radius):
    v0s = js.simulate(events_of(decay(code, 8, daughters, radius), MANY), outputs=["v0s"]).v0s
    assert ak.mean(ak.num(v0s)) == pytest.approx(0.4, abs=0.012)
    assert ak.mean(v0s.xy_error) == pytest.approx(np.hypot(0.1, 0.005 * radius), rel=1e-3)
    for pull in ((v0s.vx - radius) / v0s.xy_error, v0s.vy / v0s.xy_error, v0s.vz / v0s.z_error):
        assert (ak.mean(pull), ak.std(pull)) == pytest.approx((0, 1), abs=0.035)
    assert ak.mean(v0s.mass) == pytest.approx(MASSES[code], abs=5e-4)
    assert 0.001 < ak.std(v0s.mass) < 0.01


def test_the_window_applies_to_the_smeared_vertex():
    on_the_edge = events_of(decay(310, 8, (211, -211), 500), MANY)
    v0s = js.simulate(on_the_edge, outputs=["v0s"]).v0s
    assert ak.mean(ak.num(v0s)) == pytest.approx(0.2, abs=0.012)
    assert ak.max(np.hypot(v0s.vx, v0s.vy)) <= 500


def test_clusters_gather_neighbouring_towers_across_the_seam_in_phi():
    near = [particle(22, 30, phi=np.pi - 0.005), particle(22, 10, phi=0.02 - np.pi)]
    event = see([*near, particle(2112, 20, phi=1), particle(13, 5, phi=2)], inputs="clusters")
    assert event.particles.pt.to_list() == pytest.approx([40, 20, 5], rel=3e-3)
    assert abs(event.particles.phi[0]) == pytest.approx(np.pi, abs=0.02)
    assert event.particles.em_fraction.to_list() == pytest.approx([1, 0, np.nan], nan_ok=True)


@pytest.mark.parametrize(("code", "name"), [(11, "electrons"), (13, "muons"), (22, "photons")])
def test_leptons_and_photons_must_be_hard_and_isolated(code, name):
    def share(*rows):
        return ak.mean(ak.num(js.simulate(events_of(list(rows), 2000), card=PERFECT)[name]))

    assert share(particle(code, 40), particle(211, 20, eta=0.6)) == pytest.approx(0.95, abs=0.02)
    assert share(particle(code, 40), particle(211, 20, eta=0.4)) == 0
    assert share(particle(code, 9)) == 0


def test_missing_pt_balances_what_is_seen():
    event = see(
        [particle(13, 30, phi=0), particle(211, 40, phi=np.pi / 2), particle(14, 50, phi=3)]
    )
    assert (event.met_pt, event.met_phi) == pytest.approx((50, np.arctan2(-40, -30)))


@pytest.mark.parametrize(("hadron", "chance"), [(511, 0.70), (4122, 0.12), (443, 0.006)])
def test_track_jets_are_tagged_by_the_hadron_in_them(hadron, chance):
    rows = [particle(hadron, 30, status=2), particle(211, 20, mother=0)]
    rows += [particle(-211, 10, phi=0.05, mother=0), particle(211, 50, phi=2)]
    jets = js.simulate(events_of(rows, 4000), card=PERFECT).track_jets
    assert ak.all(ak.num(jets) == 1)
    assert ak.all((jets.n_tracks == 2) & (jets.truth_index == (-1 if hadron == 443 else 0)))
    assert ak.mean(jets.b_tag) == pytest.approx(
        chance, abs=3.5 * np.sqrt(chance * (1 - chance) / 4000)
    )
