#include <jetsmith/top_taggers.hpp>

#include "dispatch.hpp"
#include "limits.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(TopCandidates hep_top_tagger(const ParticleLists&, const HepTopTagging&,
                                             const Execution&))
JETSMITH_KERNEL(ShowerLikelihoods deconstruct_showers(const ParticleLists&, const Deconstruction&,
                                                      const Execution&))

namespace {

void require_masses(double top_mass, double w_mass) {
  require(w_mass > 0, "w_mass", "above 0", w_mass);
  require(top_mass > w_mass, "top_mass", "above w_mass", top_mass);
}

}  // namespace

TopCandidates hep_top_tagger(const ParticleLists& jets, const HepTopTagging& options,
                             const Execution& execution) {
  require_masses(options.top_mass, options.w_mass);
  require(options.n_filter >= 3, "n_filter", "at least 3", options.n_filter);
  require(options.max_candidate_mass > options.min_candidate_mass, "max_candidate_mass",
          "above min_candidate_mass", options.max_candidate_mass);
  require(options.max_mass > options.min_mass, "max_mass", "above min_mass", options.max_mass);
  require_jet_sizes(jets);
  return JETSMITH_DISPATCH(execution, hep_top_tagger)(jets, options, execution);
}

ShowerLikelihoods deconstruct_showers(const ParticleLists& jets, const Deconstruction& options,
                                      const Execution& execution) {
  require_radius(options.jet_radius);
  require_masses(options.top_mass, options.w_mass);
  require(options.top_window > 0, "top_window", "above 0", options.top_window);
  require(options.w_window > 0, "w_window", "above 0", options.w_window);
  const std::string range = "from 3 to " + std::to_string(kMaxShowerSubjets);
  require(options.max_subjets >= 3 && options.max_subjets <= kMaxShowerSubjets, "max_subjets",
          range.c_str(), options.max_subjets);
  require_jet_sizes(jets);
  return JETSMITH_DISPATCH(execution, deconstruct_showers)(jets, options, execution);
}

}  // namespace jetsmith
