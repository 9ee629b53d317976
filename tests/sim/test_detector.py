"""Whole events through the detector."""

import pickle

import awkward as ak
import numpy as np
import pytest
from scipy.stats import kstest

import jetsmith as js
from jetsmith.io import EventWriter
from jetsmith.io.truth import visible_particles
from jetsmith.sim import Detector, DetectorSettings, calibrate, ghost_associate, strange
from sim.guns import PERFECT, decay, events_of, particle, values

K_SHORT_CTAU = 26.84


def same(first, second):
    return ak.array_equal(first, second, equal_nan=True, check_parameters=False)


@pytest.fixture(scope="module")
def seen(tops):
    return js.simulate(tops, seed=1)


@pytest.mark.parametrize("card", ["cms", "atlas"])
def test_output_does_not_depend_on_threads_chunks_or_order(tops, card, minimum_bias_file):
    options = {"card": card, "pileup": 3, "pileup_file": minimum_bias_file, "identification": "tof"}
    events = tops[:40]
    whole = js.simulate(events, threads=1, **options)
    assert same(js.simulate(events, threads=2, **options), whole)
    for chosen in (slice(5, 6), slice(7, 14), slice(None, None, -3), np.array([30, 2, 2, 17])):
        assert same(js.simulate(events[chosen], **options), whole[chosen])
    assert not same(js.simulate(events, seed=1, **options).particles, whole.particles)


def test_no_events_empty_events_and_missing_events(tops, seen):
    nothing = js.simulate(tops[:0])
    assert (len(nothing), nothing.type.content) == (0, seen.type.content)

    emptied = ak.with_field(tops[:2], tops.truth[:2, :0], "truth")
    empty = js.simulate(emptied)
    assert ak.num(empty.particles).to_list() == ak.num(empty.track_jets).to_list() == [0, 0]
    assert empty.met_pt.to_list() == [0, 0]

    masked = js.simulate(ak.mask(tops[:3], [True, False, True]), seed=1)
    assert ak.is_none(masked).to_list() == [False, True, False]
    assert same(masked[2].particles, seen[2].particles)


def test_a_missing_particle_is_dropped_and_the_others_keep_their_links(tops, seen):
    truth = tops.truth[:10]
    no_muons = ak.pad_none(ak.mask(truth, abs(truth.pdg_id) != 13), 2000)
    found = js.simulate(ak.with_field(tops[:10], no_muons, "truth"), seed=1).tracks
    assert same(found, seen.tracks[:10][abs(seen.tracks.pdg_id[:10]) != 13])


def test_levels_stay_side_by_side_and_objects_link_to_their_truth(tops, seen):
    assert same(seen.generator_particles, tops.particles)
    assert same(js.simulate(seen, seed=1), seen)
    sources = tops.truth[seen.tracks.truth_index]
    assert ak.all(sources.charge == seen.tracks.charge)
    true_eta = np.arcsinh(sources.pz / np.hypot(sources.px, sources.py))
    assert values(seen.tracks.eta) == pytest.approx(values(true_eta))
    photons = seen.particles[seen.particles.pdg_id == 22]
    assert set(values(abs(tops.truth.pdg_id[photons.truth_index]))) == {11, 22}
    assert ak.all(tops.truth.pdg_id[seen.v0s.truth_index] == seen.v0s.pdg_id)


def test_a_second_detector_leaves_nothing_of_the_first(tops, seen):
    again, fresh = (js.simulate(e[:3], card="atlas", outputs="tracks") for e in (seen, tops))
    assert "v0s" not in again.fields
    assert ak.array_equal(again, fresh, equal_nan=True)


def test_objects_tell_nothing_by_their_species_or_their_order(seen):
    assert set(values(abs(seen.particles.pdg_id))) == {11, 13, 22, 130, 211}
    assert len(set(values(seen.particles.mass))) == 4
    assert ak.all(seen.particles.pt[:, :-1] >= seen.particles.pt[:, 1:])


def test_a_perfect_detector_conserves_the_jets_energy(tops):
    true_jets = js.cluster(tops.particles, radius=1.0, min_pt=400, max_abs_eta=1.5)
    jets = js.cluster(js.simulate(tops, card=PERFECT).particles, radius=1.0, min_pt=300)
    matched = ak.fill_none(jets.pt[js.match(true_jets, jets, max_delta_r=0.2)], 0)
    response = values(matched / true_jets.pt)
    assert np.median(response) == pytest.approx(1, abs=0.003)
    assert np.mean(abs(response - 1) < 0.02) > 0.9


def test_k_short_decay_lengths_follow_their_lifetime(tops):
    pions = tops.truth[(tops.truth.mother >= 0) & (tops.truth.pdg_id == 211)]
    pions = pions[tops.truth.pdg_id[pions.mother] == 310]
    kaons = tops.truth[pions.mother]
    flight = np.hypot(pions.vx - kaons.vx, pions.vy - kaons.vy)
    proper = values(flight * kaons.mass / np.hypot(kaons.px, kaons.py))
    assert len(proper) > 300
    assert kstest(proper, "expon", args=(0, K_SHORT_CTAU)).pvalue > 0.01

    # The detector must find as many as the lifetime puts inside its window.
    prompt = tops.particles[(tops.particles.pdg_id == 310) & (abs(tops.particles.eta) < 2)]
    mean_radius = values(prompt.pt / prompt.mass) * K_SHORT_CTAU
    expected = 0.692 * np.sum(np.exp(-5 / mean_radius) - np.exp(-500 / mean_radius))
    v0s = js.simulate(tops, card=PERFECT).v0s
    found = ak.sum((v0s.pdg_id == 310) & (abs(v0s.eta) < 2))
    assert found == pytest.approx(expected, abs=3 * np.sqrt(expected))


def test_pileup_has_the_chosen_mean_and_loses_its_tracks(minimum_bias_file):
    events = events_of([particle(13, 50)], 300)
    options = {"pileup": 20, "pileup_file": minimum_bias_file}
    kept = js.simulate(events, card={"base": "cms", "pileup": {"remove_tracks": False}}, **options)
    cleaned = js.simulate(events, **options)
    assert ak.mean(kept.pileup) == pytest.approx(20, abs=0.8)
    assert ak.var(kept.pileup) == pytest.approx(20, rel=0.25)
    prompt = kept.tracks[(kept.tracks.truth_index < 0) & (abs(kept.tracks.d0) < 0.1)]
    assert ak.std(prompt.dz) == pytest.approx(53, rel=0.06)
    assert abs(ak.mean(np.cos(prompt.phi))) < 0.02
    # Only a collision within 0.1 mm of the hard one, 0.15% of them, keeps its tracks.
    assert ak.sum(cleaned.tracks.truth_index < 0) < 0.005 * ak.sum(kept.tracks.truth_index < 0)
    assert ak.sum(cleaned.v0s.truth_index < 0) < 0.02 * ak.sum(kept.v0s.truth_index < 0)
    assert same(*(e.particles[e.particles.charge == 0] for e in (kept, cleaned)))
    assert same(cleaned.tracks[cleaned.tracks.truth_index == 0], js.simulate(events).tracks)
    assert cleaned.met_pt.to_numpy() == pytest.approx(kept.met_pt.to_numpy())


def test_pileup_loses_the_vertex_that_its_generator_gave_it(tmp_path):
    def overlaid(at):
        path = tmp_path / f"{at[2]}.parquet"
        rows = [particle(21, 5, at=at, status=23), particle(211, 5, at=at, mother=0)]
        with EventWriter(path) as writer:
            pool = ak.from_regular(events_of(rows), axis=None)
            writer.write(ak.with_field(pool, visible_particles(pool.truth), "particles"))
            writer.finish({})
        card = PERFECT | {"pileup": {"remove_tracks": False}}
        empty = events_of([particle(12, 1)], 20)
        return js.simulate(empty, card=card, pileup=3, pileup_file=path).tracks

    centered, shifted = overlaid((0, 0, 0)), overlaid((0.5, 0, 80))
    assert ak.sum(ak.num(centered)) > 30
    for name in ("d0", "dz"):
        assert values(shifted[name]) == pytest.approx(values(centered[name]), abs=1e-4)


def test_impact_parameters_count_from_the_hard_vertex():
    at = (0.3, -0.2, 40)
    rows = [particle(1, 50, at=at, status=23), particle(211, 10, at=at, mother=0)]
    track = js.simulate(events_of(rows), card=PERFECT).tracks[0, 0]
    assert (track.d0, track.dz) == (0, 0)


def test_b_jets_are_tagged_far_more_often_than_others(tops, seen):
    jets = seen.track_jets
    hadrons = abs(tops.truth.pdg_id[np.maximum(jets.truth_index, 0)])
    from_b = (jets.truth_index >= 0) & ((hadrons // 100 == 5) | (hadrons // 1000 == 5))
    assert ak.mean(ak.sum(from_b, axis=1)) == pytest.approx(2, abs=0.35)
    assert ak.mean(jets.b_tag[from_b]) == pytest.approx(0.70, abs=0.08)
    assert ak.mean(jets.b_tag[jets.truth_index < 0]) < 0.03


def test_ghost_association_gives_a_lone_jet_its_cone(tops):
    events = js.simulate(tops[:30], card="atlas")
    jets = calibrate(js.cluster(events.particles, radius=1.0, min_pt=450), card="atlas")
    tracks = ghost_associate(jets, events.tracks, events.particles)
    assert ak.max(tracks.deltaR(jets)) < 1.1
    _, candidates = ak.unzip(pairs := ak.cartesian([jets, events.tracks], nested=True))
    in_cone = ak.sum(pairs["0"].deltaR(candidates) < 1.0, axis=2)
    assert ak.sum(ak.num(tracks, axis=2)) == pytest.approx(ak.sum(in_cone), rel=0.01)
    assert tracks.fields == events.tracks.fields
    with pytest.raises(ValueError, match="not clustered from these particles"):
        ghost_associate(jets, events.tracks, tops.particles[:30])


def test_calibration_scales_the_four_vector_once(seen):
    jets = js.cluster(seen.particles, radius=0.4, min_pt=20)
    scaled = calibrate(jets, card="atlas")
    factor = np.sqrt(1 + (3 - 0.2 * abs(scaled.eta)) ** 2 / scaled.raw_pt)
    assert values(scaled.pt) == pytest.approx(values(factor * scaled.raw_pt))
    assert values(scaled.energy) == pytest.approx(
        values(factor * ak.sum(scaled.constituents.energy, axis=2))
    )
    assert ak.all(scaled.pt[:, :-1] >= scaled.pt[:, 1:])
    with pytest.raises(ValueError, match="calibrated already"):
        calibrate(scaled)


def test_a_detector_survives_the_trip_to_a_worker(tops, seen):
    detector = pickle.loads(pickle.dumps(Detector(DetectorSettings(seed=1))))
    assert same(detector.apply(tops[:5]), seen[:5])


def _without_vertices(events):
    return events.truth[[name for name in events.truth.fields if not name.startswith("v")]]


def _with_zero_vertices(events):
    truth = events.truth
    for name in ("vx", "vy", "vz"):
        truth = ak.with_field(truth, 0.0, name)
    return truth


def _with_stable_k_shorts(events):
    status = ak.where(events.truth.pdg_id == 310, 1, events.truth.status)
    return ak.with_field(events.truth, status, "status")


@pytest.mark.parametrize("spoil", [_without_vertices, _with_zero_vertices, _with_stable_k_shorts])
def test_a_record_without_decay_vertices_is_an_error_not_zero_k_shorts(tops, spoil):
    events = ak.with_field(tops[:20], spoil(tops[:20]), "truth")
    with pytest.raises(ValueError, match=r"decay vert(ex|ices).*decays_in_flight"):
        js.simulate(events)
    assert ak.all(ak.num(js.simulate(events, decays_in_flight=False).particles) > 20)


def test_bare_particles_go_through_only_by_delphes_rules(tops, seen):
    events = tops[["id", "particles"]]
    with pytest.raises(ValueError, match=r'decay vertices.*fields=\["truth"\]'):
        js.simulate(events)
    found = js.simulate(events, decays_in_flight=False).particles
    assert ak.sum(found.pt) == pytest.approx(ak.sum(seen.particles.pt), rel=0.02)
    with pytest.raises(ValueError, match="through a detector already"):
        js.simulate(seen[["id", "particles"]], decays_in_flight=False)
    with pytest.raises(TypeError, match="whole events"):
        js.simulate(tops.particles)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"px": np.nan}, "NaN, infinite"),
        ({"vz": np.inf}, "NaN, infinite"),
        ({"mother": 2}, "mother outside the event"),
        ({"mother": -5}, "mother outside the event"),
    ],
)
def test_a_bad_particle_is_named(change, message):
    events = events_of([particle(22, 5), particle(211, 5) | change])
    with pytest.raises(ValueError, match=f"entry 7: particle 1 .*{message}"):
        js.simulate(ak.with_field(events, [7], "entry"))


def test_the_code_without_an_absolute_value_is_refused():
    with pytest.raises(ValueError, match="PDG code -2147483648"):
        js.simulate(events_of([particle(211, 5) | {"pdg_id": -(2**31)}]))


def test_odd_records_do_no_harm():
    loop = [particle(111, 5, status=2, mother=1), particle(111, 5, status=2, mother=0)]
    extremes = [
        particle(211, 0),
        particle(211, 1e-7),
        particle(22, 1e-3, eta=40),
        particle(13, 1e9),
    ]
    events = js.simulate(events_of([*loop, particle(22, 20, mother=1), *extremes]), card=PERFECT)
    assert events.particles.truth_index.to_list() == [[6, 2]]


def test_strange_quantities_of_a_jet_made_by_hand():
    rows = decay(310, 20, (211, -211), 100)
    rows += [particle(130, 30, phi=0.1), particle(22, 10, eta=0.2), particle(321, 40, phi=-0.2)]
    rows += [particle(111, 0.02, status=2), particle(2112, 25, phi=2)]
    events = js.simulate(events_of(rows), card=PERFECT)
    jets = js.cluster(events.particles, radius=0.4, min_pt=50)
    measured = strange.fractions(jets, events.v0s)[0, 0].to_list()
    assert measured == pytest.approx({"hn": 0.3, "en": 0.1, "t": 0.6, "ks": 0.2}, rel=0.03)
    true = strange.truth_fractions(jets, events)[0, 0].to_list()
    expected = {"k_long": 0.3, "photon": 0.1, "charged_kaon": 0.4, "charged_pion": 0.2}
    expected |= {"k_short_pipi": 0.2, "neutral_pion": 0.0002, "cut1": 0.5}
    assert true == pytest.approx(dict.fromkeys(true, 0) | expected, rel=0.03)


def test_a_k_short_that_reaches_the_hcal_counts_as_itself():
    events = js.simulate(events_of(decay(310, 60, (111, 111), 1600)), card=PERFECT)
    true = strange.truth_fractions(js.cluster(events.particles, radius=0.4), events)[0, 0]
    assert (true.k_short, true.neutral_pion, true.cut1) == pytest.approx((1, 0, 1), rel=0.01)


def test_strange_images_share_one_transformation_that_ignores_the_k_shorts(seen):
    jets = js.cluster(seen.particles, radius=0.4, min_pt=20, max_abs_eta=2)
    drawn, shares = strange.images(jets, seen.v0s), strange.fractions(jets, seen.v0s)
    options = {"pixels": 13, "width": 1.3, "rotate": True, "flip": True, "normalize": "jet_pt"}
    plain = js.images(jets, channels=["neutral_hadron", "photon", "charged"], **options)
    np.testing.assert_allclose(drawn[:, :3], plain, atol=1e-6)
    assert ak.sum(shares.ks > 0) > 10
    for channel, name in enumerate(strange.CHANNELS):
        assert drawn[:, channel].sum(axis=(1, 2)) == pytest.approx(values(shares[name]), abs=1e-5)


def test_a_k_short_is_drawn_where_its_pions_are():
    rows = [*decay(310, 20, (211, -211), 100), particle(130, 60, eta=0.3, phi=0.1)]
    events = js.simulate(events_of(rows), card=PERFECT)
    _, _, tracks, kaons = strange.images(js.cluster(events.particles, radius=0.4), events.v0s)[0]
    assert kaons.argmax() == tracks.argmax() != 13 * 6 + 6


def test_each_v0_goes_to_the_nearest_jet_within_its_radius(seen):
    jets = strange.annotate(js.cluster(seen.particles, radius=0.4, min_pt=5), seen.v0s)
    assert set(abs(ak.ravel(jets.v0s.pdg_id)).to_list()) == {310, 3122}
    for own, v0s in zip(jets[:20], seen.v0s[:20], strict=True):
        distances = np.array([v0s.deltaR(jet).to_numpy() for jet in own]).reshape(-1, len(v0s) or 1)
        for jet, distance in zip(own, distances, strict=False):
            nearest = (distance == distances.min(axis=0)) & (distance < 0.4)
            assert jet.v0s.pt.to_list() == v0s.pt[nearest].to_list()


def test_the_k_short_channel_names_what_it_lacks(seen):
    with pytest.raises(ValueError, match=r"strange\.annotate"):
        js.images(js.cluster(seen.particles, radius=0.4, min_pt=20), **strange.IMAGE)


def test_strange_quantities_without_jets(seen):
    jets = js.cluster(seen.particles[:3], radius=0.4, min_pt=1e5)
    assert strange.images(jets, seen.v0s[:3]).shape == (0, 4, 13, 13)
    assert strange.fractions(jets, seen.v0s[:3]).to_list() == [[], [], []]
    assert strange.truth_fractions(jets, seen[:3]).to_list() == [[], [], []]
