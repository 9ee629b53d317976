"""The values of "Learning IRC-Safe Jet Clustering with Geometric Algebra Transformers"."""

# F1 at detector, particle and parton level, for jets above 100 GeV at m = 700 GeV and r_inv = 0.7.
TABLE_1 = {
    "AK8": (0.386, 0.362, 0.374),
    "LGATr": (0.383, 0.346, 0.366),
    "LGATr_GP": (0.400, 0.363, 0.370),
    "LGATr_GP_IRC_S": (0.400, 0.364, 0.375),
    "LGATr_GP_IRC_SN": (0.395, 0.364, 0.368),
}
GAIN = 0.014
