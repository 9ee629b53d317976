"""More training jets from the same events, which meet the calorimeter's cells in other places.

Clusters are coarse, so much of what a tagger sees is the detector's doing, and differs each time.
That comes twenty times cheaper than new events, if pile-up, which trimming mostly removes, is left
out. Only training events are simulated again.
"""

from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.studies.stages import Stage, Study, Work
from jetsmith.studies.top_w.samples import Chunk, Samples, generate, is_in_part, read_chunks
from jetsmith.support.angles import delta_phi

_MOST_SHIFT = 0.05  # in rapidity: half a hadronic tower


def resimulate(study: Study) -> Samples:
    """For top quarks and dijets, stages whose `clusters` say which `copy` they are of."""
    return {
        process: [
            study.stage(
                f"again-{file.name}",
                _resimulate,
                generated=file,
                process=process,
                copies=study.by_size(1, 4, 4),
                seed=study.seed,
            )
            for file in generate(study, process)
        ]
        for process in ("top", "dijet")
    }


def moved(truth: ak.Array, angle: float, shift: float) -> ak.Array:
    """Momenta and vertices, turned about the beam and boosted along it by the rapidity `shift`."""
    cos, sin, cosh, sinh = np.cos(angle), np.sin(angle), np.cosh(shift), np.sinh(shift)
    fields = {name: truth[name] for name in truth.fields}
    for names in (("px", "py", "pz", "energy"), ("vx", "vy", "vz", "vt")):
        x, y, z, t = (truth[name] for name in names)
        new = (cos * x - sin * y, sin * x + cos * y, cosh * z + sinh * t, cosh * t + sinh * z)
        fields |= dict(zip(names, new, strict=True))
    return ak.zip(fields)


def _resimulate(
    work: Work, generated: Stage, process: str, copies: int, seed: int
) -> dict[str, Any]:
    rng, parts = np.random.default_rng(seed), []
    for events in read_chunks(generated):
        events = ak.to_packed(events[is_in_part(events, process, "training")])
        chunk = Chunk(events, seed, work.threads)
        for copy in range(copies):
            jets = chunk.jets_among(_clusters(events, rng, work.threads))
            parts.append(ak.with_field(jets, copy, "copy"))
    return {"clusters": ak.concatenate(parts)}


def _clusters(events: ak.Array, rng: np.random.Generator, threads: int) -> ak.Array:
    """They are moved back, to where the generator's jets and labels are."""
    angle, shift = rng.uniform(-np.pi, np.pi), rng.uniform(-_MOST_SHIFT, _MOST_SHIFT)
    events = ak.with_field(events, moved(events["truth"], angle, shift), "truth")
    seed = int(rng.integers(1 << 31))
    seen = js.simulate(events, card="atlas", seed=seed, outputs=[], threads=threads)["particles"]
    seen = ak.with_field(seen, delta_phi(seen["phi"], angle), "phi")
    return ak.with_field(seen, seen["eta"] - shift, "eta")
