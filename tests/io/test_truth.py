import awkward as ak
import numpy as np

from jetsmith.io.columns import from_layout
from jetsmith.io.truth import hard_partons, visible_particles


def record(*events):
    """Events from (pdg_id, status, mother) triples; a particle's px is its place plus one."""
    kinematics = {"py": 0.0, "pz": 1.0, "mass": 0.0, "charge": 0}
    return ak.Array(
        [
            [
                {
                    "px": place + 1.0,
                    "pdg_id": code,
                    "status": status,
                    "mother": mother,
                    **kinematics,
                }
                for place, (code, status, mother) in enumerate(event)
            ]
            for event in events
        ]
    )


def test_long_lived_hadrons_stand_in_for_their_whole_decay_chain():
    cascade = [(3322, 2, -1), (3122, 2, 0), (111, 2, 0), (2212, 1, 1), (-211, 1, 1), (22, 1, 2)]
    prompt = [(3212, 2, -1), (22, 1, 0), (3122, 2, 0), (2112, 1, 2), (111, 2, -1), (22, 1, 4)]
    particles = visible_particles(record(cascade, [], prompt))
    assert particles.pdg_id.to_list() == [[3322], [], [22, 3122, 22]]
    assert particles.pt.to_list() == [[1], [], [2, 3, 6]]
    np.testing.assert_allclose(ak.flatten(particles.pz), 1)


def test_neutrinos_and_dark_matter_are_not_visible():
    codes = [-12, 14, 16, 52, 1000022, 4900211, 13]
    particles = visible_particles(record([(code, 1, -1) for code in codes]))
    assert particles.pdg_id.to_list() == [[13]]


def test_partons_are_the_products_of_the_hard_process_or_its_only_resonance():
    dijet = [(21, 21, -1), (21, 21, -1), (1, 23, 0), (-1, 23, 0), (1, 44, 2)]
    z_prime = [
        (2, 21, -1),
        (32, 22, 0),
        (32, 62, 1),
        (6, 22, 2),
        (-6, 22, 2),
        (24, 22, 3),
        (5, 23, 3),
    ]
    w_jet = [(2, 21, -1), (24, 22, 0), (21, 23, 0), (24, 62, 1), (2, 23, 3), (-1, 23, 3)]
    stable_higgs = [(21, 21, -1), (25, 22, 0)]
    truth = from_layout(record(dijet, z_prime, w_jet, stable_higgs).layout)
    assert hard_partons(truth).values.fields["pdg_id"].tolist() == [1, -1, 6, -6, 24, 21, 25]


def test_a_record_whose_mothers_form_a_loop_still_ends():
    truth = record([(310, 2, 1), (21, 44, 2), (21, 44, 1), (1, 23, 2), (211, 1, 0)])
    assert visible_particles(truth).pdg_id.to_list() == [[310]]
    assert len(hard_partons(from_layout(truth.layout)).values) == 0
