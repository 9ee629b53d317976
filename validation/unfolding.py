"""Prints the accuracy figures of docs/validation.md, in about a minute on one core."""

import time

import numpy as np

import jetsmith as js

SMEARING = 0.5
TOYS = 30


def gaussians(seed, count, features, mean, width):
    """Truth, reco and data; and the weights that turn the truth into nature's."""
    rng = np.random.default_rng(seed)
    truth, nature = rng.normal(0, 1, (count, features)), rng.normal(mean, width, (count, features))
    exact = np.prod(np.exp((truth**2 - ((truth - mean) / width) ** 2) / 2) / width, axis=1)
    return (truth, rng.normal(truth, SMEARING), rng.normal(nature, SMEARING)), exact


def moments(truth, weights):
    """The mean and the width, averaged over the features."""
    means = np.average(truth, axis=0, weights=weights)
    return means.mean(), np.sqrt(np.average((truth - means) ** 2, axis=0, weights=weights)).mean()


def accuracy():
    print("| nature | model | mean | width | rms error of the weights | seconds |")
    for features, mean, width in ((1, 0.5, 0.8), (6, 0.2, 1.0)):
        samples, exact = gaussians(1, 30_000, features, mean, width)
        for model in ("dense", "bdt"):
            start = time.process_time()
            weights = js.omnifold(*samples, model=model, threads=1).weights
            figures = (*moments(samples[0], weights), np.std(weights - exact))
            cells = " | ".join(f"{figure:.3f}" for figure in figures)
            seconds = time.process_time() - start
            print(f"| {features} × N({mean}, {width}) | `{model}` | {cells} | {seconds:.0f} |")


def bootstrap():
    options = {"model": "bdt", "later_epochs": 0, "threads": 1}
    means = []
    for seed in range(TOYS):
        samples, _ = gaussians(seed, 3000, 1, 0.5, 0.8)
        result = js.omnifold(*samples, replicas=TOYS * (seed == TOYS - 1), **options)
        means.append(moments(samples[0], result.weights)[0])
    replicas = [moments(samples[0], weights)[0] for weights in result.replicas]
    print(f"{TOYS} toys: mean {np.mean(means):.3f}, spread {np.std(means, ddof=1):.3f}")
    print(f"{TOYS} replicas of one: spread {np.std(replicas, ddof=1):.3f}")


if __name__ == "__main__":
    accuracy()
    bootstrap()
