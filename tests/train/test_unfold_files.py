"""`jetsmith unfold`, on files of jets and on plain tables, and its figures."""

import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import uproot
from matplotlib.figure import Figure

import jetsmith as js
from command_line import invoke
from jetsmith.train.unfolding.files import parse_tables

DEMO = str(files("jetsmith") / "data" / "demo.root")

JETS = """\
model = "bdt"
features = ["log(pt)", "multiplicity"]
iterations = 2
epochs = 2
validation = 0.3
min_leaf_jets = 20

[truth]
files = "truth.root"
select = "pt > 25"
weights = "2"

[reco]
files = "reco.parquet"
select = "pt > 25"

[data]
files = "reco.parquet"
weights = "log(pt)"
"""

COLUMNS = """\
layers = [16]
learning_rate = 0.01
iterations = 2
epochs = 2

[truth]
files = "simulation.npz"
columns = "x_true"
weights = "prior"

[reco]
files = "simulation.npz"
columns = ["x", "y"]
select = "passed"

[data]
files = "data.npz"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("unfold [1]"), np.random.default_rng(0)
    jets = {"jets": {"radius": 0.4, "min_pt": 15, "constituents": True}}
    js.run(jets, DEMO, folder / "truth.root")
    js.run(
        jets | {"detector": {"card": "cms", "decays_in_flight": False}},
        DEMO,
        folder / "reco.parquet",
    )
    for name, mean in (("simulation", 0), ("data", 0.5)):
        true, passed = rng.normal(mean, 1, 5000), rng.random(5000) < 0.7
        x, y = np.where(passed, rng.normal(true, 0.5, (2, 5000)), -999)
        weights = {"prior": rng.uniform(1, 2, 5000), "weight": np.full(5000, 3.0)}
        np.savez(folder / f"{name}.npz", x_true=true, x=x, y=y, passed=passed, **weights)
    return folder


def unfold(folder, text, *words):
    (folder / "unfolding.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return invoke("unfold", folder / "unfolding.toml", *words)


def table(path):
    with uproot.open(path) as file:
        return file["Jets"].arrays(library="np")


def test_files_of_jets_are_paired_by_event_and_direction(folder, tmp_path):
    run = unfold(folder, JETS, "-o", tmp_path / "weights.root")
    assert run.exit_code == 0, run.output
    found = table(tmp_path / "weights.root")
    [truth], [reco] = (
        [chunk.jets[:, 0] for chunk in js.read(folder / name, fields=["jets.entry"])]
        for name in ("truth.root", "reco.parquet")
    )
    assert (found["truth_row"][: len(truth)] == np.arange(len(truth))).all()
    assert (found["has_truth"][: len(truth)] == (np.asarray(truth.pt) > 25)).all()
    assert sorted(found["reco_row"][found["has_reco"]]) == list(np.flatnonzero(reco.pt > 25))
    both = (found["truth_row"] >= 0) & (found["reco_row"] >= 0)
    true, measured = truth[found["truth_row"][both]], reco[found["reco_row"][both]]
    assert len(true) > 0.8 * len(reco)
    assert true.entry.to_list() == measured.entry.to_list()
    assert max(true.deltaR(measured)) < 0.2

    pt = np.asarray(reco.pt)[found["reco_row"][found["has_reco"]]]
    weights = found["weight"][found["has_reco"]]
    assert weights.sum() == pytest.approx(np.log(pt).sum())
    assert np.average(pt, weights=weights) == pytest.approx(np.average(pt, None, np.log(pt)), 0.08)


def test_the_columns_of_any_table_unfold_too(folder, tmp_path):
    words = ["-o", tmp_path / "weights.root", "--plot", tmp_path / "closure.svg", "--iterations", 3]
    run = unfold(folder, COLUMNS, *words)
    assert run.exit_code == 0, run.output
    assert "iteration 3 " in run.output
    assert "y, detector level" in (tmp_path / "closure.svg").read_text()
    found = table(tmp_path / "weights.root")
    with np.load(folder / "simulation.npz") as simulation, np.load(folder / "data.npz") as data:
        mean = np.average(simulation["x_true"], weights=found["weight"])
        assert mean == pytest.approx(0.5, abs=0.06)
        assert np.ptp(found["prior"] / simulation["prior"]) < 1e-9
        assert found["weight"][simulation["passed"]].sum() == pytest.approx(
            3 * data["passed"].sum()
        )
    assert js.io.read_provenance(tmp_path / "weights.root")["unfolding"]["iterations"] == 3
    assert "exists" in unfold(folder, COLUMNS, "-o", tmp_path / "weights.root").output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COLUMNS.replace("[reco]", "[recco]"), "did you mean 'reco'"),
        (COLUMNS.replace('"x_true"', '"x_tru"'), "did you mean 'x_true'"),
        (COLUMNS.replace('columns = "x_true"', ""), "must both have columns"),
        (COLUMNS + 'columns = "x"', "[reco] has 2 columns, but [data] has 1"),
        (COLUMNS.replace("data.npz", "absent.npz"), "absent.npz"),
        (JETS.replace("[reco]", '[reco]\nweights = "3"'), "go under [truth]"),
        ("match = 1e-9\n" + JETS, "the same files of events"),
    ],
    ids=lambda given: given[:20],
)
def test_mistakes_are_named_and_leave_nothing(text, message, folder, tmp_path):
    run = unfold(folder, text, "-o", tmp_path / "weights.root", "--plot", tmp_path / "closure.png")
    assert run.exit_code == 1
    assert message in run.output
    assert not list(tmp_path.iterdir())


def test_the_example_is_a_valid_file():
    path = Path(__file__).parents[2] / "examples" / "unfold_jets.toml"
    _, settings = parse_tables(tomllib.loads(path.read_text()), path)
    assert "particles" in settings.training(1, of_jets=True).describe().inputs


def test_a_closure_plot_shows_the_ratios_to_the_reference():
    weights = {"prior": [1, 1], "unfolded": [1, 3]}
    ax = js.plots.closure([1, 2], [1, 2, 2, 2], weights, ax=Figure().subplots())
    ratios = [bars.lines[0].get_ydata().tolist() for bars in ax.child_axes[0].containers[1:]]
    assert ratios == [[2, pytest.approx(2 / 3)], [1, 1]]
