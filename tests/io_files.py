"""Small files in the layouts that no public file is at hand for."""

import warnings

import awkward as ak
import h5py
import numpy as np
import pandas as pd
import uproot
import vector


def ntuple_columns(entries=40):
    rng = np.random.default_rng(2)
    counts = rng.integers(0, 30, entries)
    ranges = {"pt": (500, 9000), "eta": (-2, 2), "phi": (-3, 3), "m": (0, 200)}
    values = {name: rng.uniform(*span, counts.sum()) for name, span in ranges.items()}
    values["layer"] = rng.integers(0, 4, counts.sum(), dtype=np.int32)
    columns = {f"cl_{name}": ak.unflatten(flat, counts) for name, flat in values.items()}
    return columns | {"w": rng.normal(size=entries), "number": np.arange(entries) + 100}


def write_ntuple(path, container="TTree", columns=None, step=9):
    columns = columns or ntuple_columns()
    if container == "Parquet":
        ak.to_parquet(ak.Array(columns), path, row_group_size=step)
        return path
    with uproot.recreate(path) as file:
        types = {name: ak.type(column).content for name, column in columns.items()}
        tree = (file.mktree if container == "TTree" else file.mkrntuple)("ntuple", types)
        for start in range(0, len(next(iter(columns.values()))), step):
            tree.extend({name: column[start : start + step] for name, column in columns.items()})
    return path


def padded_jets():
    """Twenty jets as (pt, rapidity, phi, code), around a phi of 2π, padded with zeros."""
    rng = np.random.default_rng(5)
    shape = (20, 12)
    columns = [rng.uniform(1, 50, shape), rng.normal(1, 0.1, shape), rng.normal(6.2, 0.1, shape)]
    particles = np.stack([*columns, rng.choice([22, -211, 321], shape)], axis=-1)
    particles[np.arange(12) >= rng.integers(1, 13, (20, 1))] = 0
    return particles


def vectors(padded, mass=0.0):
    pt, rapidity, phi, _ = np.moveaxis(padded, -1, 0)
    mt = np.hypot(pt, mass) * (pt > 0)
    components = (
        pt * np.cos(phi),
        pt * np.sin(phi),
        mt * np.sinh(rapidity),
        mt * np.cosh(rapidity),
    )
    return vector.array(dict(zip(("px", "py", "pz", "E"), components, strict=True)))


def write_mod(path, padded, level):
    """Every fourth jet has too low a quality, and every fifth no generator jet."""
    rows, jet = np.arange(20), vectors(padded, 0.14).sum(axis=1)
    real = padded[..., 0] > 0
    own = {
        "pt": jet.pt,
        "y": jet.rapidity,
        "phi": jet.phi % (2 * np.pi),
        "m": jet.mass,
        "eta": jet.eta,
    }
    sets = {
        "jets_i": {"fn": 0 * rows, "rn": rows + 160_000, "lbn": rows, "evn": rows + 2**33},
        "jets_f": {"weight": rows / 10} | {f"jet_{name}": values for name, values in own.items()},
    }
    particles = dict(zip(("pt", "y", "phi", "pid"), padded[real].T, strict=True))
    particles |= {"m": np.full(real.sum(), 0.14), "vertex": np.arange(real.sum()) % 3 - 1}
    if level != "gen":
        sets["jets_i"]["quality"] = np.where(rows % 4, 2, 1)
        sets["jets_f"]["jec"] = np.full(20, 1.1)
        sets["pfcs"] = particles
    if level != "cms":
        sets["gens"] = particles | {"pt": particles["pt"] * 2}
    if level == "sim":
        sets["jets_f"] |= {f"gen_jet_{n}": np.where(rows % 5, v, -1) for n, v in own.items()}
    write_mod_sets(path, sets, real.sum(axis=1))
    return jet


def write_mod_sets(path, sets, counts):
    """Each data set is given as its columns by name. Every jet has `counts` particles."""
    with h5py.File(path, "w") as file:
        file["filenames"] = np.array([b"a.mod"])
        for name, columns in sets.items():
            file[name] = np.stack(list(columns.values()), axis=1)
            file[name].attrs["cols"] = np.array(list(columns), dtype="S")
            if name in ("pfcs", "gens"):
                file[f"{name}_index"] = np.append(0, np.cumsum(counts))


def write_top_tagging(path, padded, **options):
    momenta = vectors(padded)
    columns = {
        f"{name.upper()}_{place}": np.asarray(getattr(momenta, name))[:, place].astype(np.float32)
        for place in range(12)
        for name in ("E", "px", "py", "pz")
    }
    frame = pd.DataFrame(columns | {"truthE": np.float32(7), "is_signal_new": np.arange(20) % 2})
    with warnings.catch_warnings(action="ignore"):  # PyTables warns of its own pickles
        frame.to_hdf(path, key="table", **options)
