// Clusters chosen nodes of trees again, as if they were particles.
#pragma once

#include "kernels/recombine/recombiner.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Momenta that cancel leave a node with less than this, and without a direction.
inline constexpr double kLeastNodePt = 1e-125;

/// min(pT, pT′) ΔR of a merge.
inline double kt_scale(const Tree& tree, Merge merge) {
  return std::min(tree[merge.first].pt, tree[merge.second].pt) * tree.separation(merge);
}

/// The nodes of a whole jet's tree just before the first merge whose `scale` exceeds `most`.
template <class Scale>
void cut_tree(const Tree& tree, Scale scale, double most, std::vector<int>& nodes) {
  const auto first = std::ranges::find_if(tree.merges, [&](Merge m) { return scale(m) > most; });
  tree.exclusive_nodes(tree.leaves - static_cast<int>(first - tree.merges.begin()), nodes);
}

class Regrouper {
 public:
  static constexpr int kMost = Recombiner::kBatch;

  /// Makes `nodes` of the tree of `particles` list i. Each must exceed kLeastNodePt, and they
  /// become the leaves of tree i in this order.
  void set(int i, const Momenta& particles, const Tree& tree, std::span<const int> nodes);

  /// Grows the trees of the first `count` lists.
  void run(int count, const Recombination& recombination) {
    recombiner_.run(std::span(lists_).first(count), recombination, trees_);
  }

  [[nodiscard]] const Tree& tree(int i) const { return trees_[i]; }

 private:
  std::array<Momenta, kMost> lists_;  // their columns lie in `memory_`
  std::array<Buffer<double>, kMost> memory_;
  std::array<Tree, kMost> trees_;
  Recombiner recombiner_;
};

}  // namespace jetsmith::JETSMITH_ISA
