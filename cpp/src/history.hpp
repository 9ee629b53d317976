// The outcome of clustering one event or jet, whichever engine did it.
#pragma once

#include <jetsmith/cluster.hpp>
#include <span>
#include <vector>

namespace jetsmith {

enum class Scheme { energy, winner_take_all };

/// Large enough that nothing goes to the beam until one node is left; FastJet's own limit.
inline constexpr double kWholeJetRadius = 1000.0;

struct Recombination {
  Algorithm algorithm;
  double radius = kWholeJetRadius;
  Scheme scheme = Scheme::energy;

  bool operator==(const Recombination&) const = default;
};

/// Two nodes. In a winner-take-all history from FastJet, the winner is first.
struct Merge {
  int first, second;
};

/// The particles are nodes 0 to `leaves` − 1, and merge k makes node `leaves` + k.
struct History {
  int leaves = 0;
  std::vector<Merge> merges;
  std::vector<int> roots;  ///< the final jets, in no fixed order

  [[nodiscard]] int nodes() const { return leaves + static_cast<int>(merges.size()); }
  [[nodiscard]] const Merge& parents(int node) const { return merges[node - leaves]; }

  /// Gives each node's label to the nodes that it was made from, starting at node `from`.
  template <class Label>
  void hand_down(Label* labels, int from) const {
    for (int node = from; node >= leaves; --node) {
      labels[parents(node).first] = labels[parents(node).second] = labels[node];
    }
  }
};

/// Borrowed Cartesian momenta.
struct MomentumColumns {
  int size;
  const double *px, *py, *pz, *energy;

  [[nodiscard]] FourMomentum operator[](int i) const { return {px[i], py[i], pz[i], energy[i]}; }
};

}  // namespace jetsmith
