"""What "Strange Jet Tagging" (Nakai, Shih and Thomas) prints."""

FIGURES_OF_MERIT = ("auc", "accuracy", "r10", "r50")

TABLE_2 = {
    "z": {
        "truth_cut1": (0.65, 0.61, 31.9, 3.6),
        "truth_bdt3": (0.67, 0.62, 37.3, 3.7),
        "cut1": (0.61, 0.57, 16.4, 2.7),
        "cut1_plus": (0.62, 0.58, 17.9, 2.9),
        "bdt3": (0.61, 0.59, 16.0, 2.9),
        "bdt4": (0.63, 0.60, 22.5, 3.2),
        "cnn3": (0.62, 0.59, 17.9, 3.0),
        "cnn4": (0.64, 0.60, 23.9, 3.3),
    },
    "qcd": {
        "truth_cut1": (0.68, 0.62, 32.1, 3.9),
        "truth_bdt3": (0.68, 0.62, 37.1, 4.0),
        "cut1": (0.63, 0.59, 17.9, 3.0),
        "cut1_plus": (0.63, 0.60, 18.8, 3.1),
        "bdt3": (0.63, 0.60, 17.1, 3.1),
        "bdt4": (0.63, 0.60, 16.6, 3.2),
        "cnn3": (0.63, 0.60, 18.4, 3.2),
        "cnn4": (0.64, 0.60, 18.8, 3.2),
    },
}

# These three are of the Z sample, and the last two of CNN4.
JETS_WITH_K_SHORT = {"strange": 0.08, "down": 0.05}
RATIO_AT_2_PERCENT = 2.5
BINNED_SIGNIFICANCE = 1.05

STRANGE_SHARE_IN_W_DECAYS = 0.95
