// The top taggers with all their options and outputs. The catalogue has their defaults.
#include "deconstruction/histories.hpp"
#include "kernels/top/hep_top.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

/// Adds the jet of the particles whose label is `wanted`.
template <class Wanted>
void add_jet(Jets& jets, const Momenta& particles, std::span<const int> labels,
             const FourMomentum& momentum, Wanted wanted) {
  for (int i = 0; i < particles.size; ++i) {
    if (wanted(labels[i])) jets.rows.push_back(particles.row[i]);
  }
  jets.close_jet(momentum);
}

}  // namespace

TopCandidates hep_top_tagger(const ParticleLists& jets, const HepTopTagging& options,
                             const Execution& execution) {
  TopCandidates found;
  found.m12 = found.m13 = found.m23 = found.w_mass = std::vector(jets.size(), kNaN);
  found.passes_mass_plane = found.tagged = std::vector<std::uint8_t>(jets.size());
  found.b_subjet.assign(jets.size(), -1);
  Harvest<Jets> candidates(jets), subjets(jets);
  for_each_in_batches<HepTopTagger>(jets, execution, [&](auto& tagger, Batch& batch, int i) {
    const std::size_t jet = batch.list(i);
    const std::optional<TopCandidate> top = tagger.find(batch, i, options);
    if (!top) {
      candidates.add(jet, [](Jets& part) { part.close_jet({}); });
      return;
    }
    const std::span<const int> labels = tagger.subjet_of_particles();
    candidates.add(jet, [&](Jets& part) {
      add_jet(part, batch.particles(i), labels, top->momentum,
              [](int label) { return label >= 0; });
    });
    subjets.add(jet, [&](Jets& part) {
      for (int k = 0; k < 3; ++k) {
        add_jet(part, batch.particles(i), labels, top->subjets[k],
                [k](int label) { return label == k; });
      }
    });
    found.m23[jet] = top->mass_without[0];
    found.m13[jet] = top->mass_without[1];
    found.m12[jet] = top->mass_without[2];
    found.w_mass[jet] = top->mass_without[top->b_subjet];
    found.b_subjet[jet] = static_cast<std::int8_t>(top->b_subjet);
    found.passes_mass_plane[jet] = top->passes_mass_plane;
    found.tagged[jet] = top->tagged;
  });
  drain_into(found.jets, candidates);
  found.subjet_offsets = drain_into(found.subjets, subjets);
  return found;
}

ShowerLikelihoods deconstruct_showers(const ParticleLists& jets, const Deconstruction& options,
                                      const Execution& execution) {
  ShowerLikelihoods found;
  found.log_chi = found.log_signal = found.log_background = std::vector<double>(jets.size());
  found.n_subjets.resize(jets.size());
  for_each_in_batches<ShowerSubjets>(jets, execution, [&](auto& finder, Batch& batch, int i) {
    const std::size_t jet = batch.list(i);
    const std::span<const FourMomentum> subjets = finder.find(batch, i, options);
    const auto sums = deconstruction::sum_histories(subjets, options);
    found.log_chi[jet] = sums.log_chi();
    found.log_signal[jet] = sums.signal;
    found.log_background[jet] = sums.background;
    found.n_subjets[jet] = static_cast<std::int32_t>(subjets.size());
  });
  return found;
}

}  // namespace jetsmith::JETSMITH_ISA
