// HEPTopTagger and shower deconstruction; docs/algorithms/top-taggers.md explains both.
// The defaults are ATLAS's for Run 2 (arXiv:1808.07858).
#pragma once

#include <jetsmith/jets.hpp>
#include <optional>

namespace jetsmith {

/// HEPTopTagger tries every triplet of a jet's hard pieces, so it refuses a jet with more.
inline constexpr int kMaxHardPieces = 64;

/// Each further subjet makes shower deconstruction several times as slow.
inline constexpr int kMaxShowerSubjets = 10;

/// The original HEPTopTagger (arXiv:1006.2833).
struct HepTopTagging {
  double mass_drop = 0.8;
  double max_piece_mass = 50;
  /// ATLAS ends the declustering only after a mass drop; the authors end it at any light node.
  bool stop_after_drop_only = true;
  double max_filter_radius = 0.25;
  int n_filter = 5;
  double min_subjet_pt = 20, max_subjet_abs_eta = 2;
  double min_candidate_mass = 20, max_candidate_mass = 250;
  double top_mass = 172.3, w_mass = 80.4;
  double w_tolerance = 0.15;
  double min_mass = 140, max_mass = 210, min_pt = 200;  ///< for the tag
};

/// One entry per jet. Without a candidate, its jet is empty, it has no subjets and masses are NaN.
struct TopCandidates {
  Jets jets;
  std::vector<std::int64_t> subjet_offsets;
  Jets subjets;  ///< three for each candidate, hardest first
  std::vector<double> m12, m13, m23, w_mass;
  std::vector<std::int8_t> b_subjet;  ///< the one that is not in the W, or −1
  std::vector<std::uint8_t> passes_mass_plane, tagged;
};

[[nodiscard]] TopCandidates hep_top_tagger(const ParticleLists& jets, const HepTopTagging& options,
                                           const Execution& execution = {});

/// Shower deconstruction of a top quark against a gluon (arXiv:1102.3480, 1211.3140).
struct Deconstruction {
  double jet_radius = 1.0;
  double splitting_scale = 15;               ///< kt merges subjets up to this scale
  std::optional<double> subjet_radius = {};  ///< or else C/A merges them up to this ΔR
  double min_subjet_pt = 0;
  int max_subjets = 6;
  double top_mass = 172, w_mass = 80.403;
  double top_window = 40, w_window = 20;
};

/// One entry per jet. A logarithm is NaN where no history gives the subjets.
struct ShowerLikelihoods {
  std::vector<double> log_chi, log_signal, log_background;
  std::vector<std::int32_t> n_subjets;
};

[[nodiscard]] ShowerLikelihoods deconstruct_showers(const ParticleLists& jets,
                                                    const Deconstruction& options,
                                                    const Execution& execution = {});

}  // namespace jetsmith
