"""What users get out of each stored file, as JSON values."""

import awkward as ak
import numpy as np

import jetsmith as js
from batch.kit import read_rows
from jetsmith import calibration
from jetsmith.io import read_provenance
from jetsmith.stats.topics.tables.files import read_histograms

JETS = {
    "pt": np.array([25.0, 40.0, 80.0]),
    "eta": np.array([0.1, -1.0, 1.5]),
    "mass": np.array([5.0, 9.0, 20.0]),
    "score": np.array([0.2, 0.6, 0.9]),
    "track_pt": np.array([15.0, 20.0, 50.0]),
    "track_mass": np.array([3.0, 4.0, 11.0]),
}


def events(path):
    fields = ["particles.*", "tracks", "partons", "truth"]
    [chunk] = js.read(path, fields=fields)
    sums = {
        f"{name}.{field}": ak.sum(np.abs(ak.nan_to_num(chunk[name][field])), axis=1).to_list()
        for name in ("particles", "tracks", "partons", "truth")
        for field in chunk[name].fields
    }
    return sums | {
        "id": [str(number) for number in chunk.id],
        "weight": chunk.weight.to_list(),
        "inputs": js.jets.definition.read_info(chunk.particles).inputs,
    }


def jets(path):
    [chunk] = js.read(path, fields=["jets.*", "jets.constituents.*"])
    rows = chunk.jets[:, 0]
    histogram = read_histograms(f"{path}:pt", None)
    provenance = read_provenance(path)
    return {name: rows[name].to_list() for name in rows.fields if rows[name].ndim == 1} | {
        "constituents": ak.sum(rows.constituents.pt, axis=1).to_list(),
        "tau1, with the stored radius": js.observe(rows, "tau1").tau1.to_list(),
        "image": ak.sum(ak.sum(ak.sum(read_rows(path).image, -1), -1), -1).to_list(),
        "histogram": histogram.values.tolist(),
        "histogram variances": histogram.variances.tolist(),
        "events": provenance["inputs"][0]["events"],
        "sum of weights": provenance["inputs"][0]["sum_of_weights"],
    }


def unfolding(path):
    columns = read_rows(path)
    found = {
        name: float(np.sum(columns[name] * np.arange(len(columns)))) for name in columns.fields
    }
    return found | {"iterations": read_provenance(path)["unfolding"]["iterations"]}


def emd(path):
    results = js.emd.load(path)
    del results["provenance"]
    if (histogram := results.pop("histogram", None)) is not None:
        results |= {"sums": histogram.values(True), "variances": histogram.variances(True)}
    return {name: np.ravel(values).tolist() for name, values in results.items()}


def model(path):
    [chunk] = js.read(path.with_name("events.root"))
    found = ak.flatten(js.cluster(chunk.particles, radius=0.8, min_pt=15))
    tagger = js.Tagger(path)
    return {"scores": tagger(found).to_list(), "radius": tagger.description.trained_on.radius}


def clusterer(path):
    [chunk] = js.read(path.with_name("events.root"))
    found = js.cluster(chunk.particles, algorithm="learned", model=path, min_pt=10)
    return {"jets": ak.num(found).to_list(), "pt": ak.flatten(found.pt).to_list()}


def cuts(path):
    return {"margin": calibration.Cuts.load(path).margin(JETS).tolist()}


def masses(path):
    found = calibration.MassCalibration.load(path).apply(JETS)
    return {name: list(map(float, found[name])) for name in ("pt", "mass", "calo_mass", "ta_mass")}


def scale_factors(path):
    factors = calibration.ScaleFactors.load(path)
    return {
        name: factors.weights(JETS, "score > 0.5", systematic=name).tolist()
        for name in factors.systematics
    }


READERS = {
    **dict.fromkeys(["events.root", "events.parquet"], events),
    **dict.fromkeys(["jets.root", "jets.parquet"], jets),
    **dict.fromkeys(["histogram.npz", "matrix.npz", "neighbours.npz"], emd),
    **dict.fromkeys(["network.onnx", "trees.onnx"], model),
    **dict.fromkeys(["cuts.json", "decorrelated.json.gz"], cuts),
    "clusterer.onnx": clusterer,
    "masses.json": masses,
    "scale_factors.json": scale_factors,
    "unfolded.root": unfolding,
}
