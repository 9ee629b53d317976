import subprocess
import sys

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from jetsmith.sim import cross_section
from jetsmith.sim.generator import BLOCK

# Without multiple interactions, events are made three times as fast.
QUICK = {"variation": "no-mpi"}
HARD_ONLY = {"commands": ["PartonLevel:all = off", "HadronLevel:all = off"]}


def same(first, second):
    return ak.array_equal(first, second, equal_nan=True)


@pytest.fixture(scope="module")
def dijets():
    return js.generate("dijet", 2 * BLOCK + 7, seed=1, min_pt=500, max_pt=600, workers=2, **QUICK)


def test_events_do_not_depend_on_workers_or_on_the_range(dijets):
    options = {"seed": 1, "min_pt": 500, "max_pt": 600, "workers": 1, **QUICK}
    assert same(js.generate("dijet", 3, **options), dijets[:3])
    assert same(js.generate("dijet", 12, first=2 * BLOCK - 5, **options), dijets[-12:])
    assert dijets.entry.to_list() == list(range(len(dijets)))
    assert len(np.unique(dijets.partons.pt[:, 0])) == len(np.unique(dijets.id)) == len(dijets)


def test_another_seed_gives_other_events_and_ids(dijets):
    other = js.generate("dijet", 3, seed=2, min_pt=500, max_pt=600, **QUICK)
    assert not ak.any(np.isin(other.partons.pt[:, 0], dijets.partons.pt[:, 0]))
    assert not ak.any(np.isin(other.id, dijets.id))


def test_no_events_have_the_full_type(dijets):
    empty = js.generate("dijet", 0, min_pt=500, max_pt=600, **QUICK)
    assert len(empty) == 0
    assert empty.type.content == dijets.type.content


def test_every_level_conserves_the_collision(dijets):
    stable = dijets.truth[dijets.truth.status == 1]
    assert ak.sum(stable.energy, axis=1).to_numpy() == pytest.approx(13000, abs=1e-2)
    assert ak.all(ak.sum(stable.charge, axis=1) == 2)
    codes = abs(stable.pdg_id)
    missing = ak.sum(stable.px[(codes == 12) | (codes == 14) | (codes == 16)], axis=1)
    # A hyperon that counts as stable may hide a neutrino, but hardly ever does.
    assert np.median(abs(ak.sum(dijets.particles.px, axis=1) + missing)) < 1e-6
    assert np.median(abs(ak.sum(dijets.final_partons.px, axis=1))) < 1e-6
    assert ak.all((dijets.partons.pt >= 500) & (dijets.partons.pt <= 600))


def test_k_shorts_are_particles_and_decay_in_the_truth_record(dijets):
    truth = dijets.truth
    assert ak.sum(dijets.particles.pdg_id == 310) > len(dijets)
    assert ak.all(truth.status[truth.pdg_id == 310] == 2)
    children = truth[truth.mother >= 0]
    mothers = truth[children.mother]
    from_k_short = mothers.pdg_id == 310
    assert ak.sum(children.px[from_k_short]) == pytest.approx(ak.sum(truth.px[truth.pdg_id == 310]))
    assert ak.all(children.vt[from_k_short] > mothers.vt[from_k_short])


@pytest.mark.parametrize(
    ("process", "options", "codes"),
    [
        ("photon-jet", {"min_pt": 150}, {22}),
        ("w", {"min_pt": 700, "max_pt": 800}, {23, 24}),
        ("ww", {"min_pt": 700, "max_pt": 800}, {24}),
        ("top", {"min_pt": 500}, {6}),
        ("ttbar", {"min_pt": 300}, {6}),
        ("w-jets", {"min_pt": 200}, {24}),
        ("qcd-ss", {"min_pt": 250}, {3}),
        ("qcd-dd", {"min_pt": 200}, {1}),
        ("z-ss", {"min_pt": 100, "max_pt": 120}, {3}),
    ],
)
def test_bounds_hold_for_the_hard_partons(process, options, codes):
    partons = js.generate(process, 30, **options, **HARD_ONLY).partons
    assert ak.all(ak.num(partons) == 2)
    assert all(codes <= set(event) for event in abs(partons.pdg_id).to_list())
    assert options["min_pt"] <= ak.min(partons.pt) < ak.max(partons.pt)
    assert ak.max(partons.pt) <= options.get("max_pt", np.inf)


@pytest.mark.parametrize(("process", "flavor"), [("z-ss", 3), ("z-dd", 1)])
def test_z_samples_fill_the_central_window_evenly(process, flavor):
    partons = js.generate(process, 200, **HARD_ONLY).partons
    assert ak.all(abs(partons.pdg_id) == flavor)
    assert ak.max(abs(partons.eta)) < 0.05
    assert ak.std(partons.eta) == pytest.approx(0.1 / np.sqrt(12), rel=0.1)
    assert np.median((partons[:, 0] + partons[:, 1]).mass) == pytest.approx(91.19, abs=0.5)


def test_minimum_bias_is_soft():
    particles = js.generate("minbias", 10, seed=3, truth=False, workers=1).particles
    assert len(particles) == 10
    assert 0.2 < ak.mean(particles.pt) < 0.8


def test_events_may_share_a_hard_process():
    events = js.generate("qcd-dd", 12, showers=4, **HARD_ONLY)
    pt, eta = (events.partons[name][:, 0].to_numpy() for name in ("pt", "eta"))
    assert np.flatnonzero(abs(np.diff(pt)) > 1e-6).tolist() == [3, 7]
    assert len(set(eta)) == 12


def test_qcd_samples_are_quark_pairs_and_include_t_channel_scattering():
    codes = js.generate("qcd-dd", 30, **HARD_ONLY).partons.pdg_id
    assert ak.sort(codes).to_list() == [[-1, 1]] * 30

    def mean_gap(*commands):
        commands = [*HARD_ONLY["commands"], *commands]
        eta = js.generate("qcd-dd", 200, max_abs_eta=9, commands=commands).partons.eta
        return ak.mean(abs(eta[:, 0] - eta[:, 1]))

    # The t channel scatters forwards.
    assert mean_gap() > mean_gap("HardQCD:qq2qq = off") + 0.3


def test_weights_turn_a_flat_spectrum_into_the_true_one():
    bounds = {"min_pt": 300, "max_pt": 600, **HARD_ONLY}
    flat, true = (js.generate("dijet", 1000, flat_pt=f, **bounds) for f in (True, False))
    flat_pt, true_pt = (events.partons.pt[:, 0].to_numpy() for events in (flat, true))
    assert np.histogram(flat_pt, 4, (300, 600))[0] == pytest.approx(250, rel=0.2)
    assert np.average(flat_pt, weights=flat.weight) == pytest.approx(true_pt.mean(), rel=0.02)


def test_semi_visible_jets_lose_their_share_of_dark_hadrons():
    events = js.generate("svj", 40, mass=700, r_inv=0.7, **QUICK)
    codes = abs(events.truth.pdg_id)
    dark_hadrons = ak.sum((codes > 4900110) & (codes < 4900214))
    assert ak.sum((codes == 51) | (codes == 53)) / 2 / dark_hadrons == pytest.approx(0.7, abs=0.07)
    assert ak.max(abs(events.particles.pdg_id)) < 10000
    assert not ak.any((abs(events.particles.pdg_id) > 50) & (abs(events.particles.pdg_id) < 60))
    masses = (events.partons[:, 0] + events.partons[:, 1]).mass
    assert masses.to_numpy() == pytest.approx(700, abs=1)


def test_lepton_count_and_collision_energy():
    events = js.generate("ttbar", 20, leptons=1, collision_energy=8000, tune="a14", **QUICK)
    products = abs(events.decays.pdg_id[events.decays.primary])
    assert ak.all(ak.sum((products == 11) | (products == 13), axis=1) == 1)
    energies = ak.sum(events.truth.energy[events.truth.status == 1], axis=1)
    assert energies.to_numpy() == pytest.approx(8000, abs=1e-2)


def test_a_command_file_means_the_same_however_it_is_saved(tmp_path):
    lines = ["Beams:eCM = 7000", "HardQCD:hardbbbar = on", "PartonLevel:MPI = off"]
    (tmp_path / "plain.cmnd").write_text("\n".join(lines))
    windows = "\r\n".join(
        ["! b quarks", "/*", "Top:all = on", "*/", "", *(f"{line}  ! why" for line in lines)]
    )
    (tmp_path / "windows.cmnd").write_text(windows, encoding="utf-8-sig")
    plain, saved = (js.generate(tmp_path / f"{n}.cmnd", 3, min_pt=80) for n in ("plain", "windows"))
    assert same(plain, saved)
    assert ak.all((abs(plain.partons.pdg_id) == 5) & (plain.partons.pt > 80))
    assert ak.sum(plain.truth.energy[plain.truth.status == 1]) == pytest.approx(3 * 7000)


@pytest.mark.parametrize(
    ("process", "options", "message"),
    [
        ("dijets", {}, "did you mean 'dijet'"),
        ("dijet", {"tune": "A14"}, "did you mean 'a14'"),
        ("dijet", {"min_pt": 300, "max_pt": 200}, "must exceed min_pt"),
        ("dijet", {"min_pt": 7000}, "under half of √s"),
        ("dijet", {"r_inv": 0.5}, "r_inv does not apply"),
        ("dijet", {"showers": 2}, "showers applies to z-ss"),
        ("dijet", {"flat_pt": True}, "needs min_pt and max_pt"),
        ("dijet", {"seed": -1}, "seed"),
        ("dijet", {"commands": ["HardQCD:al = on"]}, "does not understand.*HardQCD:al"),
        ("dijet", {"commands": ["PartonLevel:MPI = onn"]}, "needs on or off, not 'onn'"),
        ("dijet", {"commands": ["PhaseSpace:pTHatMin = 80,5"]}, "needs a number"),
        ("dijet", {"commands": ["HardQCD:all = off"]}, "(?s)could not start.*no process"),
        ("dijet", {"commands": ["Beams:frameType = 4"]}, "Les Houches"),
        ("dijet", {"commands": ["ProcessLevel:all = off"]}, "no events to make"),
        ("z-ss", {"commands": ["Beams:idB = -2212"]}, "other than two protons"),
        ("svj", {"mass": 10}, "60 GeV or more"),
    ],
)
def test_mistakes_are_named(process, options, message, capfd):
    with pytest.raises(ValueError, match=message):
        js.generate(process, 1, **options)
    assert capfd.readouterr() == ("", "")


def test_a_plain_script_needs_no_main_guard_and_prints_nothing(tmp_path):
    script = tmp_path / "script.py"
    call = f"js.generate('dijet', {BLOCK + 1}, workers=2, variation='no-mpi')"
    script.write_text(f"import jetsmith as js\nprint('start')\nprint(len({call}))\n")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == (f"start\n{BLOCK + 1}\n", "")


@pytest.mark.parametrize("variation", ["fsr-up", "vincia"])
def test_variations_are_quiet_and_keep_the_decays(variation, capfd):
    events = js.generate("top", 4, min_pt=500, variation=variation)
    assert ak.all(ak.sum(events.decays.primary, axis=1) == 8)
    assert capfd.readouterr() == ("", "")


def test_more_final_state_radiation_gives_more_partons():
    commands = ["PartonLevel:MPI = off", "PartonLevel:ISR = off", "HadronLevel:all = off"]
    down, up = (
        ak.mean(ak.num(js.generate("dijet", 100, variation=name, commands=commands).final_partons))
        for name in ("fsr-down", "fsr-up")
    )
    assert up > 1.1 * down


def test_events_that_keep_failing_end_the_run():
    with pytest.raises(ValueError, match="failed on 30 events in a row"):
        js.generate(
            "dijet",
            1,
            commands=["Check:epTolErr = 1e-30", "PartonLevel:MPI = off", "PartonLevel:ISR = off"],
        )


def test_cross_sections_include_the_cuts():
    every, _ = cross_section("ttbar")
    one_lepton, error = cross_section("ttbar", leptons=1)
    leptonic = 2 * 0.108  # the share of W bosons that decay to an electron or a muon
    assert one_lepton == pytest.approx(every * 2 * leptonic * (1 - leptonic), rel=0.04)
    assert error < 0.01 * one_lepton
