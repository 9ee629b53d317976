"""The steps of an analysis in a loop of your own: python uproot_loop.py pfnano.root"""

import sys

import awkward as ak
import hist
import uproot

import jetsmith as js

BRANCHES = [f"PFCands_{field}" for field in ("pt", "eta", "phi", "mass", "puppiWeight")]

masses = hist.Hist.new.Regular(10, 0, 200, label="soft-drop mass [GeV]").Weight()
for chunk in uproot.iterate({sys.argv[1]: "Events"}, [*BRANCHES, "genWeight"], step_size=1000):
    pt, eta, phi, mass, puppi = (chunk[branch] for branch in BRANCHES)
    particles = ak.zip({"pt": pt * puppi, "eta": eta, "phi": phi, "mass": mass * puppi})
    jets = js.cluster(particles, algorithm="antikt", radius=0.8, min_pt=200)
    groomed = js.soft_drop(jets, z_cut=0.1, beta=0)
    masses.fill_flattened(groomed.mass, weight=chunk["genWeight"])
print(masses)
