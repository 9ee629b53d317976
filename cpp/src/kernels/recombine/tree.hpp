// A clustering history with the kinematics of every node.
#pragma once

#include "history.hpp"
#include "kernels/momenta.hpp"

namespace jetsmith::JETSMITH_ISA {

class Tree : public History {
 public:
  /// Starts again from located particles.
  void plant(const Momenta& particles, Scheme scheme);

  /// Makes the node of merge k, in the energy scheme. Its position is left to `place`.
  JETSMITH_INLINE FourMomentum add_momenta(int node, Merge merge) {
    FourMomentum sum = momentum(merge.first);
    sum += momentum(merge.second);
    px_[node] = sum.px;
    py_[node] = sum.py;
    pz_[node] = sum.pz;
    energy_[node] = sum.energy;
    return sum;
  }

  JETSMITH_INLINE void place(int node, double its_pt, double its_rapidity, double its_phi) {
    pt[node] = its_pt;
    rapidity[node] = its_rapidity;
    phi[node] = its_phi;
  }

  /// Makes a node in the winner-take-all scheme, where it has no four-momentum.
  JETSMITH_INLINE void place_on_winner(int node, Merge merge) {
    const int winner = harder(merge);
    place(node, pt[merge.first] + pt[merge.second], rapidity[winner], phi[winner]);
  }

  /// Takes the merges from FastJet, and gives the nodes the same bits as our own engine would.
  void grow_with_fastjet(const Momenta& particles, const Recombination& recombination);

  [[nodiscard]] FourMomentum momentum(int node) const {
    return {px_[node], py_[node], pz_[node], energy_[node]};
  }
  [[nodiscard]] int harder(Merge merge) const {
    const int second_wins = pt[merge.second] > pt[merge.first];
    return merge.first +
           second_wins * (merge.second - merge.first);  // no branch: it is a coin toss
  }
  [[nodiscard]] int softer(Merge merge) const { return merge.first + merge.second - harder(merge); }

  /// The ΔR between two nodes.
  [[nodiscard]] double separation(Merge merge) const {
    const double dy = rapidity[merge.first] - rapidity[merge.second];
    const double turn = std::abs(phi[merge.first] - phi[merge.second]);
    const double dphi = std::min(turn, 2 * kPi - turn);
    return std::sqrt(dy * dy + dphi * dphi);
  }

  /// The softer node's share of the two nodes' pT.
  [[nodiscard]] double softer_share(Merge merge) const {
    return pt[softer(merge)] / (pt[merge.first] + pt[merge.second]);
  }

  /// The nodes that were left when `count` remained, if nothing went to the beam before.
  void exclusive_nodes(int count, std::vector<int>& found) const;

  double *pt = nullptr, *rapidity = nullptr, *phi = nullptr;
  double phi_origin = 0;

 private:
  double *px_ = nullptr, *py_ = nullptr, *pz_ = nullptr, *energy_ = nullptr;
  Buffer<double> columns_;
};

}  // namespace jetsmith::JETSMITH_ISA
