"""The feature names that are known without being defined, as formulas.

Where a name has several formulas, the first whose fields the input has is used.
"""

from typing import Literal

Level = Literal["jet", "constituents", "vertices", "v0s"]
Formulas = dict[str, str | tuple[str, ...]]

_RELATIVE: Formulas = {
    "deta": "eta - jet.eta",
    "drapidity": "rapidity - jet.rapidity",
    "dphi": "delta_phi(phi, jet.phi)",
    "delta_r": "hypot(drapidity, dphi)",
    "pt_fraction": "pt / jet.pt",
}

_JET: Formulas = {
    "eta_sign": "where(eta > 0, 1, -1)",
    "raw_scale": "1 - rawFactor",
    **{f"jet_{name}": name for name in ("pt", "eta", "phi", "mass", "energy")},
}

# CMS's names follow DeepBoostedJetTagInfoProducer of CMSSW, with momenta before PUPPI's weights
# and jets before their energy corrections. Without track details, PFNano stores errors of -1.
_CMS_TRACKS = {
    "quality": "trkQuality",
    "dz": "dz",
    "dzsig": "dz / dzErr",
    "dxy": "d0",
    "dxysig": "d0 / d0Err",
    **{
        name: name
        for name in (
            *("btagEtaRel", "btagPtRatio", "btagPParRatio", "btagJetDistVal"),
            *("btagSip2dVal", "btagSip2dSig", "btagSip3dVal", "btagSip3dSig"),
        )
    },
}
_CMS_SPECIES = {"isEl": 11, "isMu": 13, "isGamma": 22, "isChargedHad": 211, "isNeutralHad": 130}
_CMS_CANDIDATES = {
    "mask": "1",
    "pt_log": "log(raw_pt)",
    "pt_log_nopuppi": "log(raw_pt)",
    "e_log_nopuppi": "log(energy * raw_pt / pt)",
    "ptrel": "raw_pt / (jet.pt * jet.raw_scale)",
    "ptrel_log": "log(pfcand_ptrel)",
    "erel": "energy * raw_pt / pt / (jet.energy * jet.raw_scale)",
    "erel_log": "log(pfcand_erel)",
    "etarel": "jet.eta_sign * deta",
    "phirel": "dphi",
    "deltaR": "hypot(deta, dphi)",
    "abseta": "abs(eta)",
    "charge": "charge",
    "puppiw": "puppiWeight",
    "VTX_ass": "pvAssocQuality",
    "lostInnerHits": "lostInnerHits",
    "normchi2": "where(d0Err > 0, floor(trkChi2), 999)",
    **{name: f"abs(pdg_id) == {code}" for name, code in _CMS_SPECIES.items()},
    **{name: f"where(d0Err > 0, {value}, 0)" for name, value in _CMS_TRACKS.items()},
}

# A vertex that NanoAOD's SV table leaves out has no eta. The link table's deltaR, which is
# min(ΔR - 0.5, 0), gives its distance from the jet, and its energy ratio tells on which side.
_CMS_VERTICES: Formulas = {
    "mask": "1",
    "energy_over_pt": "enration / ptrel * jet.energy / jet.pt",
    "rough_deta": (
        "jet.eta_sign * arccosh(sqrt(max(sv_energy_over_pt**2 - (mass / pt)**2, 1))) - jet.eta"
    ),
    "linked_deta": (
        "where(deltaR < 0, sign(sv_rough_deta) * sqrt(max((deltaR + 0.5)**2 - phirel**2, 0)), "
        "sv_rough_deta)"
    ),
    "deta": ("where(isnan(eta), sv_linked_deta, deta)", "deta"),
    "etarel": "jet.eta_sign * sv_deta",
    "phirel": ("where(isnan(phi), phirel, dphi)", "dphi"),
    "deltaR": "hypot(sv_deta, sv_phirel)",
    "abseta": "abs(jet.eta + sv_deta)",
    "pt_log": "log(pt)",
    "ptrel": "pt / (jet.pt * jet.raw_scale)",
    "ptrel_log": "log(sv_ptrel)",
    "erel": "hypot(pt * cosh(sv_abseta), mass) / (jet.energy * jet.raw_scale)",
    "erel_log": "log(sv_erel)",
    **{
        name: name
        for name in (
            *("pt", "mass", "ntracks", "normchi2"),
            *("dxy", "dxysig", "d3d", "d3dsig", "costhetasvpv"),
        )
    },
}

# The names of the Particle Transformer and Sophon data configurations. Impact parameters are in mm.
_JETCLASS: Formulas = {
    "mask": "1",
    "pt_log": "log(pt)",
    "e_log": "log(energy)",
    "logptrel": "log(pt_fraction)",
    "logerel": "log(energy / jet.energy)",
    "deta": "jet.eta_sign * deta",
    "deltaR": "hypot(deta, dphi)",
    "d0": "tanh(part_d0val)",
    "dz": "tanh(part_dzval)",
    "pt_scale_log": "log(part_pt_scale)",
    "e_scale_log": "log(part_energy_scale)",
    **{f"{name}_scale": f"500 * {name} / jet.pt" for name in ("pt", "px", "py", "pz", "energy")},
    **{name: name for name in ("pt", "px", "py", "pz", "energy", "dphi", "charge")},
    **{name: name for name in ("d0val", "d0err", "dzval", "dzerr")},
    "isChargedHadron": ("isChargedHadron", "is_charged_hadron"),
    "isNeutralHadron": ("isNeutralHadron", "is_neutral_hadron"),
    "isPhoton": ("isPhoton", "is_photon"),
    "isElectron": ("isElectron", "is_electron"),
    "isMuon": ("isMuon", "is_muon"),
}

VOCABULARY: dict[Level, Formulas] = {
    "jet": _JET,
    "constituents": {
        **_RELATIVE,
        **{f"track_{name}": (name, "nan") for name in ("d0", "dz")},
        **{
            f"track_{name}_error": (f"{name}_error", f"where(d0Err > 0, {name}Err, nan)", "nan")
            for name in ("d0", "dz")
        },
        "em_fraction_or_nan": ("em_fraction", "nan"),
        **{f"pfcand_{name}": formula for name, formula in _CMS_CANDIDATES.items()},
        **{f"part_{name}": formula for name, formula in _JETCLASS.items()},
    },
    "vertices": {
        **_RELATIVE,
        **{f"sv_{name}": formula for name, formula in _CMS_VERTICES.items()},
    },
    "v0s": _RELATIVE,
}
