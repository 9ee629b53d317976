"""Uses an installed jetsmith that has no extras: the demo, each shipped analysis and each extra.

Run it with the Python of that installation; validation/install.py and cibuildwheel do.
"""

import argparse
import shlex
import subprocess
import sys
import threading
import tomllib
from contextlib import chdir, suppress
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import cramjam
import numpy as np
import uproot

import jetsmith as js
from jetsmith.io import EventWriter
from jetsmith.io.errors import BadFile

PACKAGE = Path(js.__file__).parent
SAMPLE = PACKAGE / "data" / "demo.root"


def jetsmith(*arguments):
    program = Path(sys.executable).with_name("jetsmith")
    return subprocess.check_output([program, *arguments], text=True)


def demo_events():
    return next(iter(js.read(SAMPLE)))


def as_hepmc(events):
    lines = ["HepMC::Version 3.02.05", "HepMC::Asciiv3-START_EVENT_LISTING"]
    fields = ("pdg_id", "px", "py", "pz", "energy", "mass")
    columns = (getattr(events, field).to_list() for field in fields)
    for number, event in enumerate(zip(*columns, strict=True)):
        lines += [f"E {number} 0 {len(event[0])}", "U GEV MM"]
        for row, values in enumerate(zip(*event, strict=True), start=1):
            lines.append(f"P {row} 0 {' '.join(map(str, values))} 1")
    return "\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING", ""])


def input_for(analysis):
    """The demo's events, in the form that the analysis needs."""
    if analysis["jets"].get("stored"):
        seen = js.simulate(demo_events(), decays_in_flight=False)
        jets = js.cluster(seen.particles, radius=analysis["jets"]["radius"], min_pt=100)
        Path("stored.root").unlink(missing_ok=True)
        with EventWriter("stored.root") as writer:
            writer.write({"jets": jets})
            writer.finish({})
        return "stored.root"
    if "detector" in analysis:
        particles = demo_events().particles[:40]
        would_decay = (particles.pdg_id == 310) | (abs(particles.pdg_id) > 3000)
        Path("events.hepmc").write_text(as_hepmc(particles[~would_decay]))
        return "events.hepmc"
    return SAMPLE


def check_analysis(path):
    analysis = tomllib.loads(path.read_text())
    output = f"{path.stem}.root"
    jetsmith("run", path.stem, input_for(analysis), "-o", output)
    with uproot.open(output) as file:
        rows = file["Jets"].arrays(["pt", *analysis.get("taggers", {})], library="np")
    assert len(rows["pt"]) > 50, f"{path.stem} found only {len(rows['pt'])} jets"
    for name, values in rows.items():
        assert np.nanstd(values) > 0, f"{path.stem} computed no {name}"
    print(f"analysis {path.stem}: {len(rows['pt'])} jets")


def use_parquet():
    js.run("demo", SAMPLE, "jets.parquet")


def use_hdf5():
    Path("empty.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    with suppress(BadFile):  # h5py got as far as finding nothing in it
        list(js.read("empty.h5"))


def use_hepmc():
    text = as_hepmc(demo_events().particles[:2])
    Path("two.hepmc.zst").write_bytes(cramjam.zstd.compress(text.encode()))
    assert len(next(iter(js.read("two.hepmc.zst")))) == 2


def use_http():
    Path("served.root").write_bytes(b"root")
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            list(js.read(f"http://127.0.0.1:{server.server_port}/served.root"))
        except ValueError as error:
            if "range requests" not in str(error):  # this simple server's answer was understood
                raise
        finally:
            server.shutdown()


def use_generate():
    assert len(js.generate("dijet", 1, min_pt=100, variation="no-mpi")) == 1


def use_plot():
    js.plots.roc({"toy": js.stats.roc([1.0, 3.0], [0.0, 2.0])}).figure.savefig("roc.png")


def use_dask():
    import_module("jetsmith.execute.dask_pool")
    options = {"processes": False, "protocol": "tcp://", "scheduler_kwargs": {"dashboard": False}}
    options |= {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with import_module("distributed").Client(n_workers=1, **options) as client:
        assert js.run("demo", SAMPLE, "dask.root", scheduler=client).rows > 0


def use_onnx():
    js.Tagger("quark-gluon").save("copy.onnx")


def use_train():
    jets = ak.flatten(js.cluster(demo_events().particles, radius=0.4, min_pt=20))
    samples = {"hard": jets[jets.pt > 100], "soft": jets[jets.pt < 100]}
    js.train.fit(samples, model="pfn", epochs=1).save("pfn.onnx")
    js.train.fit(samples, model="bdt", features=["multiplicity"]).save("bdt.onnx")


def use_study():
    with suppress(ValueError):  # the option is refused after the study has been imported
        js.studies.run("strange", "study", no_such_option=True)


USES = {name[4:]: use for name, use in list(globals().items()) if name.startswith("use_")}


def advice_on(extra):
    """The command that jetsmith gives to someone who lacks `extra`."""
    try:
        USES[extra]()
    except ModuleNotFoundError as error:
        complaint, _, command = str(error).partition(" run: ")
        if f"[{extra}]" not in complaint:
            raise
        python, *words = shlex.split(command)
        assert (python, words[:3]) == (sys.executable, ["-m", "pip", "install"]), command
        assert words[3:], command
        assert not any("jetsmith" in word for word in words), command
        return command
    raise AssertionError(f"{extra} is installed already")


def check(script, *, add_extras):
    assert PACKAGE.is_relative_to(sys.prefix), f"{PACKAGE} is not an installed copy"
    assert jetsmith("--version").split() == ["jetsmith", metadata.version("jetsmith")]
    assert "from 150 events" in jetsmith("demo")
    analyses = sorted(PACKAGE.glob("batch/analyses/*.toml"))
    assert analyses
    for path in analyses:
        check_analysis(path)

    assert {*USES, "all"} == set(metadata.metadata("jetsmith").get_all("Provides-Extra"))
    for extra, command in {extra: advice_on(extra) for extra in USES}.items():
        print(f"extra {extra}: {command}")
        if add_extras:
            subprocess.run(f"{command} --quiet", shell=True, check=True)
            subprocess.run([sys.executable, script, "--use", extra], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--add-extras", action="store_true", help="follow the advice on each extra")
    parser.add_argument("--use", choices=USES, help="only use this extra, which must be there")
    options, script = parser.parse_args(), Path(__file__).resolve()
    with TemporaryDirectory() as folder, chdir(folder):
        if options.use:
            USES[options.use]()
        else:
            check(script, add_extras=options.add_extras)
