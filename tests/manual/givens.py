"""What a page takes its reader to have: small stand-ins for their files and arrays."""

import gzip
import json
import shutil
from functools import cache
from pathlib import Path

import awkward as ak
import hist
import numpy as np
import uproot
import yaml
from scipy.stats import poisson

import jetsmith as js
from calibration.jet_toys import background_jets, signal_jets
from jetsmith import calibration as cal
from manual.reader import MOST_EVENTS, PLAIN, ROOT
from tagging import networks
from toy_flavours import toy_jets

DEMO = Path(js.__file__).parent / "data" / "demo.root"
GIVENS = {}


def given(*pages):
    return lambda function: GIVENS.update(dict.fromkeys(pages, function))


@cache
def demo_events():
    return next(js.read(DEMO, fields=["particles.*", "partons", "decays"]))[:60]


def prepare(reader):
    shutil.copytree(ROOT / "examples", "examples")
    shared = reader.request.getfixturevalue("tmp_path_factory").getbasetemp() / "demo-events.root"
    if not shared.exists():
        write_events(shared, demo_events())
    shutil.copy(shared, "events.root")
    reader.names["events"] = ak.Array(demo_events())
    page = reader.page.relative_to(ROOT).as_posix().removeprefix("docs/").removesuffix(".md")
    if page in GIVENS:
        GIVENS[page](reader)


def write_events(path, events):
    Path(path).parent.mkdir(exist_ok=True)
    with js.io.EventWriter(path) as writer:
        writer.write(events)
        writer.finish({})


def write_rows(path, columns):
    with js.io.TableWriter(path) as writer:
        writer.write(columns)
        writer.finish({})


def split_events(reader, *paths):
    for number, path in enumerate(paths):
        write_events(path, reader.names["events"][number :: len(paths)])


def link_public(reader, *names):
    for name in names:
        Path(name).symlink_to(reader.request.getfixturevalue("public_data") / name)


def toy_tops(count, seed, make=signal_jets):
    jets = make(count, seed)
    return jets | {"top": jets["score"], "w": jets["score"]}


@cache
def whole_events():
    """With the generator's record. Pythia is still set up for them when a page asks for more."""
    return js.generate("top", MOST_EVENTS, seed=1, min_pt=500)


@given("models/strange")
def _(reader):
    write_events("events.root", whole_events())


@given("file-formats", "models/top-w")
def _(reader):
    link_public(reader, "pfnano.root")


@given("reading")
def _(reader):
    link_public(reader, "pfnano.root")
    particles = reader.names["events"].particles
    branches = {"pt": particles.pt * 1000, "eta": particles.eta, "phi": particles.phi}
    branches |= {"m": particles.mass * 1000, "layer": particles.charge}
    with uproot.recreate("ntuple.root") as file:
        file["tree"] = {f"cluster_{name}": ak.to_packed(v) for name, v in branches.items()} | {
            "mc_weight": np.ones(len(particles))
        }
    reader.analyses["input"] = PLAIN, "ntuple.root"


@given("analysis-file")
def _(reader):
    link_public(reader, "pfnano.root")
    split_events(reader, "events-1.root", "events-2.root", "ttbar/1.root", "data.root")
    Path("data-2017.txt").write_text("data.root\n")
    reader.analyses["luminosity"] = PLAIN, None

    write_corrections("fatJet_jerc.json.gz", "Summer19UL18_V5_MC_{}_AK8PFPuppi")
    stored = {"jets": {"stored": "FatJet"}}, "pfnano.root"
    reader.analyses |= {"objects": stored, "corrections": stored}

    tops, rest = toy_tops(5000, 1), toy_tops(5000, 2, background_jets)
    cuts = cal.working_point(tops, "top", 0.8, require="mass > 40")
    cuts.save("top80.json")
    bins = {"edges": [200, 2000], "mass_edges": range(50, 260, 10)}
    data = {name: np.r_[tops[name], rest[name]] for name in tops}
    measured = cal.measure_efficiency(data, tops, {"rest": rest}, cuts, **bins)
    measured.scale_factors().save("top80_sf.json")
    true = {"pt": tops["pt"], "mass": tops["mass"], "eta": np.linspace(-2, 2, 5000)}
    smeared = {name: true[name] * np.random.default_rng(3).normal(1, 0.1, 5000) for name in true}
    tracks = {"track_pt": smeared["pt"] / 2, "track_mass": smeared["mass"][::-1] / 2}
    cal.derive_mass_calibration(smeared | tracks, true).save("masses.json")
    tagged = {"detector": {"card": "atlas", "decays_in_flight": False}}
    tagged["taggers"] = {"top": {"model": "top", "jets": "trimmed"}}
    reader.analyses["masses"] = PLAIN | tagged, "events.root"


def write_corrections(path, pattern):
    def constant(name, value):
        inputs = [{"name": key, "type": "real"} for key in ("JetPt", "Rho")]
        head = {"name": pattern.format(name), "version": 1, "inputs": inputs}
        return head | {"output": {"name": "factor", "type": "real"}, "data": value}

    corrections = [constant("L1L2L3Res", 1.1), constant("Total", 0.02)]
    content = json.dumps({"schema_version": 2, "corrections": corrections})
    Path(path).write_bytes(gzip.compress(content.encode()))


@given("batch")
def _(reader):
    split_events(reader, "a.root", "b.root", "c.root")
    Path("files.txt").write_text("a.root\nb.root\nc.root\n")
    shutil.copy("examples/substructure.toml", "analysis.toml")


@given("emd")
def _(reader):
    split_events(reader, "data/a.root", "data/b.root")


@given("detector")
def _(reader):
    reader.request.getfixturevalue("monkeypatch").syspath_prepend(ROOT / "validation")
    from hepmc_sample import write_hepmc

    write_hepmc([whole_events()[:3]], "events.hepmc")


@given("tagging")
def _(reader):
    link_public(reader, "pfnano.root", "particlenet")
    shutil.copy(DEMO.parents[1] / "tagging" / "models" / "top.onnx", "top.onnx")
    nodes = [
        networks.node("ReduceSum", ["particles", "axis"], ["sums"], keepdims=0),
        networks.node("MatMul", ["sums", "weights"], ["logits"]),
        networks.node("Softmax", ["logits"], ["y"]),
    ]
    inputs = {"particles": ["n", "l", 4], "mask": ["n", "l"]}
    constants = {"axis": [1], "weights": networks.weights(4, 2)}
    networks.save("pfn.onnx", nodes, inputs, {"y": ["n", 2]}, **constants)
    small = {"jets": {"radius": 0.4, "min_pt": 50}}
    tracks = {"particles": {"kind": "padded", "of": "tracks", "features": ["pt"] * 4}}
    tracks["mask"] = {"kind": "mask", "of": "tracks"}
    on_tracks = {"taggers": {"quark": {"model": "pfn.onnx", "inputs": tracks}}}
    reader.analyses["collections"] = small | on_tracks, "events.root"
    reader.analyses["taggers.quark"] = small, "events.root"


@given("training")
def _(reader):
    quarks, gluons = (toy_jets(seed, 300, quarks=seed, sizes=(9, 14)) for seed in (1, 0))
    reader.names |= {"quark_jets": quarks, "gluon_jets": gluons}
    reader.names |= {"top_jets": quarks, "qcd_jets": gluons}


@given("evaluating")
def _(reader):
    rng = np.random.default_rng(0)
    for name in ("jets", "top", "qcd"):
        columns = {key: rng.random(500) for key in ("pt", "eta", "phi", "mass", "ptd", "tau32")}
        labels = {"parton": rng.choice([1, 21], 500), "contained": rng.integers(0, 2, 500)}
        write_rows(f"{name}.root", columns | labels | {"multiplicity": rng.poisson(30, 500)})
    for name, mean in (("quark", 1), ("gluon", 0), ("data", 0.5)):
        reader.names[f"{name}_scores"] = rng.normal(mean, 1, 500)
        reader.names[f"{name}_weights"] = rng.random(500)


@given("calibration")
def _(reader):
    Path("events.root").unlink()
    Path("events.root").symlink_to(DEMO)  # a mass calibration needs all of its jets
    whole = next(js.read(DEMO, fields=["particles.*"]))
    reader.names["events"] = js.simulate(whole, card="atlas", decays_in_flight=False)
    reader.names["w_jets"] = toy_tops(3000, 1)
    for seed, name in enumerate(("qcd_jets", "other_qcd_jets")):
        reader.names[name] = toy_tops(5000, seed, background_jets)
    tagger = {"taggers": {"top": {"model": "top", "jets": "trimmed"}}}
    reader.analyses["working_points"] = PLAIN | tagger, "events.root"


@given("measurements")
def _(reader):
    tops, other, rest = toy_tops(8000, 1), *(toy_tops(8000, s, background_jets) for s in (2, 3))
    rest["mass"] = rest["mass"] * 2
    cal.working_point(tops, "top", 0.8).save("top80.json")
    few = {name: values[:200] for name, values in tops.items()}
    reader.names |= {
        "data": {name: np.r_[tops[name], other[name], rest[name]] for name in tops},
        "tops_up": tops | {"pt": tops["pt"] * 1.02},
        "tops_down": tops | {"pt": tops["pt"] * 0.98},
    }
    reader.names |= {"tops": tops, "other_tt": other, "non_tt": rest}
    reader.names |= {"dijets": other, "w_jets": few, "tt": few}


@given("topics")
def _(reader):
    rng, size = np.random.default_rng(0), 20_000
    eta = rng.uniform(-1.9, 1.9, size)
    is_quark = rng.random(size) < np.where(abs(eta) > 0.65, 0.8, 0.3)
    jets = {"pt": np.full(size, 500.0), "eta": eta, "phi": eta}
    jets["multiplicity"] = rng.poisson(np.where(is_quark, 30, 50))
    jets["mass"] = rng.gamma(np.where(is_quark, 3, 5), 15)
    write_rows("jets.root", jets)
    forward, central = (ak.zip(jets)[(abs(eta) > 0.65) == side] for side in (True, False))
    reader.names |= {"forward": forward, "central": central}
    reader.names |= {"w1": np.ones(len(forward)), "w2": np.ones(len(central))}
    write_histograms()


def write_histograms():
    """Two mixtures' counts, in each form that `jetsmith topics` reads."""
    edges = np.arange(15, 71, 5)
    pure = np.diff(poisson.cdf(edges, [[30], [50]]))
    counts = np.rint(np.array([[0.8, 0.2], [0.3, 0.7]]) @ pure * 1e5)
    rows = np.c_[edges[:-1], edges[1:], counts.T]
    np.savetxt("table.csv", rows, "%d", ",", header="n_low,n_high,forward,central", comments="")
    bins = [{"low": low, "high": high} for low, high in rows[:, :2].tolist()]

    def write(path, axes, values):
        columns = [{"header": {"name": "n"}, "values": axis} for axis in axes]
        cells = [{"header": {"name": "jets"}, "values": [{"value": v} for v in values.tolist()]}]
        content = {"independent_variables": columns, "dependent_variables": cells}
        Path(path).write_text(yaml.safe_dump(content))

    pairs = [[one for one in bins for _ in bins], bins * len(bins)]
    with uproot.recreate("out.root") as file:
        for number, (name, own) in enumerate(zip(("forward", "central"), counts, strict=True), 1):
            write(f"{name}.yaml", [bins], own)
            write(f"cov{number}.yaml", pairs, np.diag(own).ravel())
            file[f"n_{name}"] = hist.Hist(hist.axis.Variable(edges), data=own)


@given("validation/topics")
def _(reader):
    link_public(reader, "atlas-charged-multiplicity.csv")


@given("unfolding")
def _(reader):
    Path("data").mkdir()
    for seed, path in enumerate(("ntuple.root", "data/1.root")):
        true, measured = np.random.default_rng(seed).normal(300, 20, (2, 400))
        columns = {"gen_pt": true, "gen_mass": true / 5, "pt": (true + measured) / 2}
        columns |= {"mass": measured / 5, "genWeight": np.ones(400), "triggered": true > 260}
        with uproot.recreate(path) as file:
            file["tree"] = columns


@given("migrating")
def _(reader):
    rng = np.random.default_rng(0)
    padded = np.stack([rng.exponential(10, (9, 20)), *rng.normal(0, 0.1, (2, 9, 20))], axis=-1)
    padded[:, 15:] = 0
    truth, noise, data = rng.normal(size=(3, 500, 2))
    reader.names |= {"X": padded, "truth": truth, "reco": truth + noise / 2, "data": data}
    reader.names |= {"prior": np.ones(500), "passes_reco": truth[:, 0] > -2}
