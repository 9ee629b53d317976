// A clustering history with the kinematics of every node.
#pragma once

#include "history.hpp"
#include "kernels/momenta.hpp"

namespace jetsmith::JETSMITH_ISA {

class Tree : public History {
 public:
  /// One cache line, since merges reach for nodes at random.
  struct alignas(64) Node {
    FourMomentum momentum;
    double pt, rapidity, phi;
  };

  /// Starts again from located particles.
  void plant(const Momenta& particles);

  /// Gives a new node its momentum, in the energy scheme. Its position is left to the caller.
  JETSMITH_INLINE const FourMomentum& add_momenta(int node, Merge merge) {
    FourMomentum sum = nodes_[merge.first].momentum;
    return nodes_[node].momentum = sum += nodes_[merge.second].momentum;
  }

  JETSMITH_INLINE void place(int node, double pt, double rapidity, double phi) {
    nodes_[node].pt = pt;
    nodes_[node].rapidity = rapidity;
    nodes_[node].phi = phi;
  }

  /// Makes a node in the winner-take-all scheme, where it has no four-momentum.
  JETSMITH_INLINE void place_on_winner(int node, Merge merge, int winner) {
    place(node, summed_pt(merge), nodes_[winner].rapidity, nodes_[winner].phi);
  }

  /// Takes the merges from FastJet, and gives the nodes the same bits as our own engine would.
  void grow_with_fastjet(const Momenta& particles, const Recombination& recombination);

  [[nodiscard]] const Node& operator[](int node) const { return nodes_[node]; }

  /// At equal pT, the older node.
  [[nodiscard]] int harder(Merge merge) const {
    const double excess = nodes_[merge.second].pt - nodes_[merge.first].pt;
    if (excess == 0) return std::min(merge.first, merge.second);
    return merge.first + (excess > 0) * (merge.second - merge.first);  // no branch on a coin toss
  }
  [[nodiscard]] int softer(Merge merge) const { return merge.first + merge.second - harder(merge); }

  /// The ΔR between two nodes.
  [[nodiscard]] double separation(Merge merge) const {
    const double dy = nodes_[merge.first].rapidity - nodes_[merge.second].rapidity;
    const double turn = std::abs(nodes_[merge.first].phi - nodes_[merge.second].phi);
    const double dphi = std::min(turn, 2 * kPi - turn);
    return std::sqrt(dy * dy + dphi * dphi);
  }

  /// The softer node's share of the two nodes' pT.
  [[nodiscard]] double softer_share(Merge merge) const {
    return nodes_[softer(merge)].pt / summed_pt(merge);
  }

  /// The nodes that were left when `count` remained, if nothing went to the beam before.
  void exclusive_nodes(int count, std::vector<int>& found) const;

  double phi_origin = 0;

 private:
  [[nodiscard]] double summed_pt(Merge merge) const {
    return nodes_[merge.first].pt + nodes_[merge.second].pt;
  }

  Node* nodes_ = nullptr;
  Buffer<Node> memory_;
};

}  // namespace jetsmith::JETSMITH_ISA
