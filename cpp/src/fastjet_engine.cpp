#include "fastjet_engine.hpp"

#include <fastjet/ClusterSequenceArea.hh>
#include <fastjet/RectangularGrid.hh>
#include <mutex>

#include "limits.hpp"

namespace jetsmith {
namespace {

using fastjet::PseudoJet;

/// The scheme of the Nsubjettiness contrib's WTA axes, down to its rounding and its ties.
class WinnerTakesAll : public fastjet::JetDefinition::Recombiner {
 public:
  std::string description() const override { return "winner-take-all"; }

  void recombine(const PseudoJet& a, const PseudoJet& b, PseudoJet& sum) const override {
    const PseudoJet& winner = a.pt() >= b.pt() ? a : b;
    sum.reset_PtYPhiM(a.pt() + b.pt(), winner.rap(), winner.phi());
    winners.push_back(winner.cluster_hist_index());
  }

  mutable std::vector<int> winners;  // places in FastJet's history, merge by merge
};

std::vector<PseudoJet> to_pseudojets(const MomentumColumns& particles) {
  // The README gives the credit that FastJet's banner asks for.
  static std::once_flag quiet;
  std::call_once(quiet, [] { fastjet::ClusterSequence::set_fastjet_banner_stream(nullptr); });
  std::vector<PseudoJet> converted;
  converted.reserve(particles.size);
  for (int i = 0; i < particles.size; ++i) {
    converted.emplace_back(particles.px[i], particles.py[i], particles.pz[i], particles.energy[i]);
  }
  return converted;
}

/// Particles that share a direction all have the same nearest neighbour, and lose it at each merge.
std::vector<PseudoJet> to_cluster(const MomentumColumns& particles) {
  std::vector<PseudoJet> converted = to_pseudojets(particles);
  if (particles.size <= kMaxCoincident) return converted;
  const auto direction = [](const PseudoJet& particle) {
    const auto cell = [](double x) { return static_cast<std::uint64_t>(std::llrint(x * 1e9)); };
    return (cell(particle.rap()) * 0x9e3779b97f4a7c15 + cell(particle.phi())) * 0xbf58476d1ce4e5b9;
  };
  std::array<int, 1 << 12> counts{};  // by the highest bits of that hash
  for (const PseudoJet& particle : converted) {
    const std::uint64_t own = direction(particle);
    if (++counts[own >> 52] <= kMaxCoincident) continue;
    require_at_most(std::ranges::count(converted, own, direction), kMaxCoincident,
                    "particles of one event or jet have the same direction, as padding would");
  }
  return converted;
}

fastjet::JetDefinition definition_of(Algorithm algorithm, double radius) {
  switch (algorithm) {
    case Algorithm::antikt:
      return {fastjet::antikt_algorithm, radius};
    case Algorithm::kt:
      return {fastjet::kt_algorithm, radius};
    case Algorithm::cambridge:
      return {fastjet::cambridge_algorithm, radius};
    case Algorithm::ee_antikt:
      return {fastjet::ee_genkt_algorithm, radius, -1.0};
    case Algorithm::ee_cambridge:
      return {fastjet::ee_genkt_algorithm, radius, 0.0};
    case Algorithm::ee_kt:
      break;
  }
  return {fastjet::ee_kt_algorithm};
}

/// Copies the merges, with the inclusive jets as roots. FastJet numbers its jets as we do nodes.
void copy_history(const fastjet::ClusterSequence& sequence, History& history) {
  const auto& steps = sequence.history();
  history.leaves = static_cast<int>(sequence.n_particles());
  history.merges.clear();
  history.roots.clear();
  for (const auto& step : std::span(steps).subspan(history.leaves)) {
    if (step.parent2 == fastjet::ClusterSequence::BeamJet) {
      history.roots.push_back(steps[step.parent1].jetp_index);
    } else {
      history.merges.push_back({steps[step.parent1].jetp_index, steps[step.parent2].jetp_index});
    }
  }
}

void copy_jets(const fastjet::ClusterSequence& sequence, const Clustering& clustering,
               History& history) {
  copy_history(sequence, history);
  if (!clustering.is_exclusive()) return;
  const auto jets = clustering.n_jets ? sequence.exclusive_jets_up_to(*clustering.n_jets)
                    : clustering.dcut ? sequence.exclusive_jets(*clustering.dcut)
                                      : sequence.exclusive_jets_ycut(*clustering.ycut);
  history.roots.clear();
  for (const PseudoJet& jet : jets) {
    history.roots.push_back(sequence.history()[jet.cluster_hist_index()].jetp_index);
  }
}

fastjet::AreaDefinition area_definition(const std::vector<PseudoJet>& particles,
                                        const Clustering& clustering) {
  if (clustering.area == AreaKind::voronoi) return fastjet::VoronoiAreaSpec(1.0);
  // Ghosts reach two radii past the most forward jet that can be kept.
  constexpr double kMostForward = 15.0;
  double forward = 0.0;
  for (const PseudoJet& particle : particles) forward = std::max(forward, std::abs(particle.rap()));
  const double reach = std::min(forward, clustering.max_abs_eta) + 2 * clustering.radius;
  const fastjet::GhostedAreaSpec ghosts(std::min(reach, kMostForward), 1, clustering.ghost_area);
  // Fixed seeds keep an event's areas the same whatever came before it.
  return {fastjet::active_area, ghosts.with_fixed_seed({12345, 67890})};
}

/// FastJet's errors are not standard exceptions. It raises them for inputs that it cannot take.
template <class Work>
auto translating_errors(Work work) {
  try {
    return work();
  } catch (const fastjet::Error& error) {
    throw std::invalid_argument("FastJet: " + error.message());
  }
}

}  // namespace

void recombine_with_fastjet(const MomentumColumns& particles, const Recombination& recombination,
                            History& history) {
  translating_errors([&] {
    auto definition = definition_of(recombination.algorithm, recombination.radius);
    const WinnerTakesAll scheme;
    if (recombination.scheme == Scheme::winner_take_all) definition.set_recombiner(&scheme);
    const fastjet::ClusterSequence sequence(to_cluster(particles), definition);
    copy_history(sequence, history);
    for (std::size_t k = 0; k < scheme.winners.size(); ++k) {
      auto& [first, second] = history.merges[k];
      if (sequence.history()[scheme.winners[k]].jetp_index != first) std::swap(first, second);
    }
  });
}

void cluster_with_fastjet(const MomentumColumns& particles, const Clustering& clustering,
                          History& history, std::vector<JetArea>& areas) {
  translating_errors([&] {
    const auto inputs = to_cluster(particles);
    const auto definition = definition_of(clustering.algorithm, clustering.radius);
    areas.clear();
    if (clustering.area == AreaKind::none || inputs.empty()) {
      return copy_jets(fastjet::ClusterSequence(inputs, definition), clustering, history);
    }
    const fastjet::ClusterSequenceArea sequence(inputs, definition,
                                                area_definition(inputs, clustering));
    copy_jets(sequence, clustering, history);
    for (const int root : history.roots) {
      const PseudoJet& jet = sequence.jets()[root];
      const PseudoJet vector = sequence.area_4vector(jet);
      areas.push_back({sequence.area(jet), {vector.px(), vector.py(), vector.pz(), vector.E()}});
    }
  });
}

GridShape shape_of(const Grid& grid) {
  const fastjet::RectangularGrid cells(grid.max_abs_rapidity, grid.cell_size);
  const int columns = static_cast<int>(std::lround(fastjet::twopi / cells.dphi()));
  return {cells.n_tiles() / columns, columns, cells.drap(), cells.dphi()};
}

int cell_by_fastjet(const FourMomentum& particle, const Grid& grid) {
  return fastjet::RectangularGrid(grid.max_abs_rapidity, grid.cell_size)
      .tile_index(PseudoJet(particle.px, particle.py, particle.pz, particle.energy));
}

}  // namespace jetsmith
