import math

import awkward as ak
import numpy as np
import pytest
import torch

import jetsmith as js
from jetsmith.jets.spaces import four_momenta
from jetsmith.tagging.learned import Clusterer
from jetsmith.train import ClusteringSettings, descent
from jetsmith.train.checkpoints import Checkpoint
from jetsmith.train.clustering import export, truth_labels
from jetsmith.train.clustering.batches import make_batch
from jetsmith.train.clustering.events import load_events
from jetsmith.train.clustering.learner import ClusteringLearner
from jetsmith.train.clustering.loss import condensation_terms, irc_term
from jetsmith.train.clustering.networks import Placed, build_network
from jetsmith.train.learning import learn

NETWORKS = {
    "slim": {},
    "safe": {"safe": True},
    "paper": {"network": "paper", "blocks": 1, "vector_channels": 4, "scalar_channels": 8},
}


def toy_events(count, size=24, seed=0):
    """Two jets of a third of the particles each, and soft particles everywhere."""
    rng = np.random.default_rng(seed)
    eta, phi = rng.uniform(-2, 2, (count, size)), rng.uniform(-np.pi, np.pi, (count, size))
    pt, third = rng.uniform(0.6, 2, (count, size)), size // 3
    partons = ak.zip({"pt": 100.0, "eta": eta[:, :2] / 2, "phi": phi[:, :2].copy(), "mass": 0.0})
    for jet in range(2):
        own = slice(jet * third, (jet + 1) * third)
        eta[:, own] = rng.normal(partons.eta[:, jet, None], 0.25, (count, third))
        phi[:, own] = rng.normal(partons.phi[:, jet, None], 0.25, (count, third))
        pt[:, own] += rng.exponential(10, (count, third))
    charge = rng.integers(-1, 2, (count, size))
    particles = ak.zip({"pt": pt, "eta": eta, "phi": phi, "mass": 0.14, "charge": charge})
    return ak.Array({"particles": ak.from_regular(particles), "partons": ak.from_regular(partons)})


def inputs(size, seed=0):
    [own] = toy_events(1, size, seed).particles
    rows = np.column_stack([own[name].to_list() for name in ("pt", "eta", "phi", "mass")])
    return torch.tensor(four_momenta(rows))[None], torch.tensor(own.charge.to_list()).double()[None]


def network(name):
    """With its parameters shaken, so that no symmetry is owed to the way they start."""
    settings = ClusteringSettings.parse(NETWORKS[name])
    built = descent.seeded_network(lambda: build_network(settings), 0, {}).double()
    generator = torch.Generator().manual_seed(1)
    for values in built.requires_grad_(False).parameters():
        values += 0.1 * torch.randn(values.shape, generator=generator)
    return built


def assert_close(found, expected, tolerance=1e-7):
    for ours, theirs in zip(found, expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=tolerance, atol=tolerance)


def literal_terms(p, x, v, logits, labels):
    pt, everyone = [math.hypot(row[1], row[2]) for row in p], range(len(p))
    attraction, repulsion = [], []
    for k in set(labels) - {-1}:
        members = [j for j in everyone if labels[j] == k]
        centre = max(members, key=pt.__getitem__)
        pulls, pushes = [], []
        for j in everyone:
            square = math.dist(x[j], x[centre]) ** 2
            if j in members:
                pulls.append(pt[j] * pt[centre] * math.log(1 + math.e * square / 2))
            else:
                pushes.append(pt[j] * pt[centre] * math.exp(-square / 2))
        attraction.append(np.mean(pulls))
        repulsion.append(np.mean(pushes) if pushes else 0)
    noise = 0
    for j in everyone:
        score, in_jet = 1 / (1 + math.exp(-logits[j])), labels[j] >= 0
        alike = sum((label >= 0) == in_jet for label in labels)
        noise -= math.log(score if in_jet else 1 - score) / alike
    turns = [math.dist(p[j] / math.hypot(*p[j]), v[j] / math.hypot(*v[j])) for j in everyone]
    return [np.mean(attraction), np.mean(repulsion), np.mean(turns), noise]


def test_the_loss_agrees_with_a_literal_loop():
    rng = np.random.default_rng(0)
    # An ordinary event, one whose first parton has no particle, and one without noise or others.
    truths = [[0, 1, -1, 0, 2, 1, -1, 0, 1], [1, -1, 1, -1, -1, 1], [0, 0, 0]]
    p, x, v, logits = (rng.normal(size=(3, 9, *shape)) for shape in ([4], [3], [4], []))
    labels = np.array([truth + [-1] * (9 - len(truth)) for truth in truths])
    for row, truth in zip(p, truths, strict=True):
        row[len(truth) :] = 0
    placed = Placed(*(torch.tensor(part, requires_grad=True) for part in (x, v, logits)))
    terms = condensation_terms(placed, torch.tensor(p), torch.tensor(labels))
    assert list(terms) == ["attraction", "repulsion", "direction", "noise"]
    for event, truth in enumerate(truths):
        expected = literal_terms(*(part[event, : len(truth)] for part in (p, x, v, logits)), truth)
        assert [term[event].item() for term in terms.values()] == pytest.approx(expected)
    gradients = torch.autograd.grad(sum(terms.values()).sum(), placed)
    assert all(gradient.isfinite().all() for gradient in gradients)


def test_the_irc_loss_compares_pieces_with_their_parents():
    rng = np.random.default_rng(0)
    before, after, parents = rng.normal(size=(3, 3)), rng.normal(size=(6, 3)), [0, 1, 1, 2, -1, -1]
    expected = np.mean([(after[j] - before[k]) ** 2 for j, k in enumerate(parents) if k >= 0])
    found = irc_term(*(torch.tensor(np.array([part])) for part in (before, after, parents)))
    assert found.item() == pytest.approx(expected)


def test_truth_goes_to_the_nearest_parton_across_the_seam():
    rows = np.array([[1, 0, 3.1, 0], [1, 0.5, -3.0, 0], [1, 0.9, -3.0, 0], [1, -0.9, 3.1, 0]])
    partons = np.array([[0.0, -3.1], [1.5, -3.0]])
    assert truth_labels(four_momenta(rows), partons, 0.8).tolist() == [0, 0, 1, -1]
    assert truth_labels(four_momenta(rows), partons[:0], 0.8).tolist() == [-1] * 4


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_ignore_order_padding_and_other_events(name):
    net, (momenta, charge) = network(name), inputs(15)
    expected = net(momenta, charge)
    order = torch.from_numpy(np.random.default_rng(0).permutation(15))
    assert_close(net(momenta[:, order], charge[:, order]), (part[:, order] for part in expected))
    pad, (other_momenta, other_charge) = torch.nn.functional.pad, inputs(21, seed=1)
    both = net(
        torch.cat([pad(momenta, (0, 0, 0, 6)), other_momenta]),
        torch.cat([pad(charge, (0, 6)), other_charge]),
    )
    assert_close((part[:1, :15] for part in both), expected)


def lorentz(generator):
    """exp of a matrix that is antisymmetric once an index is lowered."""
    metric = torch.diag(torch.tensor([1.0, -1, -1, -1])).double()
    return torch.matrix_exp(metric @ (generator - generator.T))


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_turn_with_the_event_about_the_beam(name):
    net, (momenta, charge) = network(name), inputs(15)
    about_beam = torch.zeros(4, 4).double()
    about_beam[1, 2] = 2.0
    changes = [lorentz(about_beam)]
    if name != "paper":  # its beam plane has an orientation
        changes += [torch.eye(4).double() * torch.tensor(s) for s in ([1, 1, -1, 1], [1, 1, 1, -1])]
    before = net(momenta, charge)
    for change in changes:
        expected = before.vectors @ change.T
        places = before.coordinates @ change[1:, 1:].T
        assert_close(net(momenta @ change.T, charge), (places, expected, before.in_jet), 1e-6)


@pytest.mark.parametrize("name", ["slim", "paper"])
def test_only_the_references_and_scalars_break_lorentz_symmetry(name):
    from lgatr import embed_vector, extract_vector

    net, (momenta, charge) = network(name), inputs(15)
    seen = []
    net.transformer.register_forward_pre_hook(lambda _, given: seen.extend(given))
    net(momenta, charge)
    vectors, scalars = seen
    change = lorentz(torch.from_numpy(np.random.default_rng(0).normal(0, 0.4, (4, 4))))
    embed, extract = (embed_vector, extract_vector) if name == "paper" else (torch.clone,) * 2
    vectors = extract(vectors)  # the particles and the time, and for the slim network the beams
    before, after = (net.transformer(embed(v), scalars) for v in (vectors, vectors @ change.T))
    assert_close((extract(after[0]), after[1]), (extract(before[0]) @ change.T, before[1]), 1e-5)
    along_beam = torch.zeros(4, 4).double()
    along_beam[0, 3] = 0.7
    assert not torch.allclose(
        net(momenta @ lorentz(along_beam).T, charge).in_jet, net(momenta, charge).in_jet
    )


@pytest.mark.parametrize(("name", "is_safe"), [("safe", True), ("slim", False)])
def test_only_the_safe_network_is_blind_to_a_split(name, is_safe):
    net, (momenta, charge) = network(name), inputs(15)
    parents = torch.tensor([0, 0, *range(15)])
    shares = torch.tensor([0.25, 0.125, 0.625] + [1] * 14)[:, None]
    after = net(momenta[:, parents] * shares, 0 * charge[:, parents]).coordinates
    assert torch.allclose(after, net(momenta, charge).coordinates[:, parents], atol=1e-8) == is_safe


def test_the_safe_networks_shift_vanishes_with_the_added_pt():
    net, (momenta, charge), (soft, _) = network("safe"), inputs(15), inputs(30, seed=2)
    before, shifts = net(momenta, charge).coordinates, []
    for scale in (1e-2, 1e-4, 1e-6):
        after = net(torch.cat([momenta, scale * soft], 1), torch.zeros(1, 45)).coordinates
        shifts.append((after[:, :15] - before).abs().max().item())
    assert shifts[2] < shifts[1] / 50 < shifts[0] / 2500


@pytest.mark.parametrize("name", ["default", "safe"])
def test_onnx_agrees_with_torch_at_any_size(name):
    clusterer = Clusterer(name)
    settings = ClusteringSettings.parse(clusterer.description.sample["settings"])
    trained = export._restored(settings, export.read_parameters(name, settings))
    for size in (1, 2, 33, 400):
        momenta, charge = (part[:, :size].float() for part in inputs(max(size, 3)))
        expected = trained({"momenta": momenta, "charge": charge})[0].detach().numpy()
        particles = toy_events(1, max(size, 3)).particles[:, :size]
        found = Clusterer(name, input_max_abs_eta=9).coordinates(particles, threads=1)
        np.testing.assert_allclose(ak.to_numpy(found[0]), expected, atol=2e-4, rtol=2e-4)


@pytest.mark.parametrize("irc", ["split", "split-and-soft"])
def test_a_second_view_keeps_each_parents_momentum(irc):
    settings = ClusteringSettings.parse({"ghosts": 30, "irc": irc})
    events, _ = load_events({"toy": toy_events(3)}, settings, 1)
    added = set()
    for seed in range(6):
        batch = make_batch(events, np.arange(3), settings, seed)
        ghosts = batch["momenta"][:, 24:]
        np.testing.assert_allclose(np.hypot(ghosts[..., 1], ghosts[..., 2]), 0.01, rtol=1e-5)
        assert (batch["labels"][:, 24:] >= 0).any()
        parents, pieces = batch["parents"][0], batch["changed_momenta"][0]
        summed = np.zeros((54, 4))
        np.add.at(summed, parents[parents >= 0], pieces[parents >= 0])
        np.testing.assert_allclose(summed, batch["momenta"][0], rtol=1e-5)
        assert pieces[:, 0].astype(bool).sum() > 54
        added.add(int(pieces[parents < 0, 0].astype(bool).sum()))
    assert added == ({0} if irc == "split" else {0, 500})


def train(events, threads=1, **options):
    settings = ClusteringSettings.parse({"validation": 0.3, "batch_size": 8} | options)
    learner = ClusteringLearner(load_events({"toy": events}, settings, 1)[0], settings, threads)
    return learn(settings, learner, Checkpoint(None, {}, overwrite=False), None).history[0]


@pytest.mark.parametrize("name", NETWORKS)
def test_training_lowers_the_loss_of_unseen_events(name):
    history = train(toy_events(40), epochs=3, ghosts=5, irc="split", **NETWORKS[name])
    assert history[-1]["validation_loss"] < history[0]["validation_loss"]


def test_neither_threads_nor_pieces_change_a_training(monkeypatch):
    whole = train(toy_events(20), epochs=1, uncharged_share=0)
    monkeypatch.setitem(descent._PIECE_ROWS, "cpu", 100)
    one, two = (train(toy_events(20), threads, epochs=1, uncharged_share=0) for threads in (1, 2))
    assert one == two
    assert one[0] == pytest.approx(whole[0], rel=1e-3)


def test_an_event_of_weight_two_counts_as_two():
    events = ak.with_field(toy_events(20), np.arange(20), "id")
    twice = ak.concatenate([events, events[:10]])
    weighted = ak.with_field(events, np.repeat([2.0, 1.0], 10), "weight")
    options = {"epochs": 1, "learning_rate": 1e-12, "uncharged_share": 0}
    losses = [train(given, **options)[0]["validation_loss"] for given in (weighted, twice, events)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)
    assert losses[0] != pytest.approx(losses[2], rel=1e-3)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda e: e.particles, {}, "the sample toy: expected files, or an array of events"),
        (lambda e: e[:1], {}, "1 events are too few"),
        (lambda e: ak.with_field(e, e.partons[:, :0], "partons"), {}, "no event has a particle"),
        (lambda e: ak.with_field(e, -1.0, "weight"), {}, "a sum above 0"),
        (lambda e: e, {"network": "paper", "safe": True}, "paper takes no safe"),
        (lambda e: e, {"moved_radius": 1}, "needs safe"),
        (lambda e: e, {"gohsts": 500}, "ghosts"),
        (lambda e: e, {"start": "safe"}, "holds another network"),
    ],
)
def test_faults_are_named_and_leave_nothing(change, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        js.train.fit_clustering({"toy": change(toy_events(5))}, tmp_path / "a.onnx", **options)
    assert not list(tmp_path.iterdir())
