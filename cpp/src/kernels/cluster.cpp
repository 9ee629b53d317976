#include "fastjet_engine.hpp"
#include "kernels/batches.hpp"
#include "kernels/pileup.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

/// p − ρ·A, as FastJet's Subtractor with a safe mass: nothing if pile-up explains the whole jet,
/// and massless at the old rapidity if the difference is spacelike.
FourMomentum subtracted(const FourMomentum& jet, const FourMomentum& area, double rho) {
  if (rho * rho * area.pt_squared() >= jet.pt_squared()) return {};
  FourMomentum rest = jet;
  rest += {-rho * area.px, -rho * area.py, -rho * area.pz, -rho * area.energy};
  if (rest.mass_squared() > 0 && rest.energy > 0) return rest;
  return {rest.px, rest.py, rest.pt() * std::sinh(jet.rapidity()),
          rest.pt() * std::cosh(jet.rapidity())};
}

/// Turns the roots of a history into jets. Both engines end here, so they agree to the last bit.
class JetCollector {
 public:
  void collect(const Momenta& particles, const History& history, const Clustering& clustering,
               Jets& jets) {
    sum_roots(particles, history);
    const double rho =
        clustering.subtract_rho ? median_density(particles, *clustering.subtract_rho) : 0;
    chosen_.clear();
    for (std::size_t root = 0; root < found_.size(); ++root) {
      FourMomentum& momentum = found_[root].momentum;
      if (clustering.subtract_rho) momentum = subtracted(momentum, areas[root].vector, rho);
      if (passes(momentum, clustering)) {
        chosen_.push_back({momentum.pt_squared(), found_[root].first, static_cast<int>(root)});
      }
    }
    std::ranges::sort(chosen_, [](const Chosen& a, const Chosen& b) {
      return a.pt_squared != b.pt_squared ? a.pt_squared > b.pt_squared : a.first < b.first;
    });

    for (const Chosen& chosen : chosen_) {
      Found& jet = found_[chosen.root];
      jet.next_row = std::ssize(jets.rows);
      jets.rows.resize(jets.rows.size() + jet.count);
      jets.close_jet(jet.momentum);
      if (!areas.empty()) jets.area.push_back(areas[chosen.root].scalar);
      if (clustering.subtract_rho) jets.rho.push_back(rho);
    }
    for (int i = 0; i < particles.size; ++i) {
      if (labels_[i] >= 0 && found_[labels_[i]].next_row >= 0) {
        jets.rows[found_[labels_[i]].next_row++] = particles.row[i];
      }
    }
  }

  History history;             // scratch
  std::vector<JetArea> areas;  // one per root, if any

 private:
  struct Found {
    FourMomentum momentum;
    int count = 0;
    int first = 0;               // its first particle, which settles the order at equal pT
    std::int64_t next_row = -1;  // where its next constituent goes, if it is kept
  };
  struct Chosen {
    double pt_squared;
    int first, root;
  };

  static bool passes(const FourMomentum& jet, const Clustering& clustering) {
    return jet.energy > 0 && jet.pt_squared() >= clustering.min_pt * clustering.min_pt &&
           (clustering.max_abs_eta == kUnlimited || std::abs(jet.eta()) < clustering.max_abs_eta);
  }

  void sum_roots(const Momenta& particles, const History& from) {
    labels_.assign(from.nodes(), -1);
    for (int root = 0; root < std::ssize(from.roots); ++root) labels_[from.roots[root]] = root;
    if (!from.roots.empty()) from.hand_down(labels_.data(), std::ranges::max(from.roots));
    found_.assign(from.roots.size(), {});
    for (int i = particles.size - 1; i >= 0; --i) {
      if (labels_[i] < 0) continue;  // exclusive clustering gave it to the beam
      Found& jet = found_[labels_[i]];
      jet.momentum += particles[i];
      jet.first = i;
      ++jet.count;
    }
  }

  std::vector<int> labels_;
  std::vector<Found> found_;
  std::vector<Chosen> chosen_;
};

bool is_native(const Clustering& clustering) {
  // A tree does not say when its jets went to the beam; at this radius none does before the end.
  const bool subjets = clustering.n_jets && clustering.radius == kWholeJetRadius;
  return clustering.engine == Engine::native && !clustering.is_for_ee() &&
         (subjets || !clustering.is_exclusive()) && clustering.area == AreaKind::none;
}

}  // namespace

ClusteredEvents cluster(const ParticleLists& events, const Clustering& clustering,
                        const Execution& execution) {
  Harvest<Jets> harvest(events);
  const auto with_fastjet = [&](JetCollector& collector, std::size_t event,
                                const Momenta& particles) {
    cluster_with_fastjet(particles.columns(), clustering, collector.history, collector.areas);
    harvest.add(event, [&](Jets& jets) {
      collector.collect(particles, collector.history, clustering, jets);
    });
  };
  const auto natively = [&](JetCollector& collector, Batch& batch, int i) {
    const Tree& tree = batch.tree(i, {clustering.algorithm, clustering.radius});
    const History* history = &tree;
    if (clustering.n_jets) {
      history = &(collector.history = tree);
      tree.exclusive_nodes(*clustering.n_jets, collector.history.roots);
    }
    harvest.add(batch.list(i), [&](Jets& jets) {
      collector.collect(batch.particles(i), *history, clustering, jets);
    });
  };
  is_native(clustering) ? for_each_in_batches<JetCollector>(events, execution, natively)
                        : for_each_list<JetCollector>(events, execution, with_fastjet);
  ClusteredEvents clustered;
  clustered.event_offsets = drain_into(clustered.jets, harvest);
  return clustered;
}

}  // namespace jetsmith::JETSMITH_ISA
