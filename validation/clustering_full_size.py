"""Shows that the paper's full network trains, with ghosts and the IRC loss, and that it exports.

    python validation/clustering_full_size.py full.onnx

It takes a few steps only, so the file's jets mean nothing. `fit_clustering` compares the file with
torch on an event of another size than the one it was traced on.
"""

import sys
import time

import jetsmith as js
from jetsmith.train.clustering.networks import build_network

OPTIONS = {"network": "paper", "ghosts": 500, "irc": "split", "learning_rate": 1e-3}


def main(output: str) -> None:
    network = build_network(js.train.ClusteringSettings.parse(OPTIONS))
    print(f"{sum(values.numel() for values in network.parameters()):,} parameters")
    events = js.generate("dijet", 12, workers=1)
    start = time.process_time()
    steps = {"epochs": 3, "epoch_events": 1, "batch_size": 1, "validation": 0.15}
    fit = js.train.fit_clustering({"qcd": events}, output, threads=1, **OPTIONS, **steps)
    print("validation loss:", [round(epoch["validation_loss"], 2) for epoch in fit.history])
    jets = js.cluster(events.particles[:1], algorithm="learned", model=output, threads=1)
    print(f"{len(jets[0])} jets in one event; {time.process_time() - start:.0f} s in all")


if __name__ == "__main__":
    main(sys.argv[1])
