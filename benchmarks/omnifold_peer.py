"""Times the package omnifold on the samples in one .npz file, and writes its weights to another.

It needs TensorFlow, so bench_unfolding.py runs this script in a virtual environment of its own.
"""

import json
import os
import sys
import time

import numpy as np


def main(source: str, target: str, options: str) -> None:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    import keras
    from omnifold import MLP, DataLoader, MultiFold, net

    # Without this, Keras 3.16 cannot clone the package's compiled models.
    keras.saving.register_keras_serializable()(net.weighted_binary_crossentropy)
    keras.utils.set_random_seed(0)
    samples, given = np.load(source), json.loads(options)
    start = time.perf_counter()
    unfolder = MultiFold(
        "benchmark",
        *(MLP(samples[level].shape[1], given["layers"], "relu") for level in ("reco", "truth")),
        DataLoader(samples["data"]),
        DataLoader(samples["reco"], gen=samples["truth"]),
        niter=given["iterations"],
        batch_size=given["batch_size"],
        epochs=given["epochs"],
        lr=given["learning_rate"],
        early_stop=given["patience"],
    )
    unfolder.Unfold()
    np.savez(target, weights=unfolder.weights_push, seconds=time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
