#include "kernels/observables/ktdr.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr double kRadius = 0.4;

/// How many nodes are left when the first may go to the beam; at least two, if there are two.
int nodes_before_the_beam(const Tree& tree) {
  int left = 2;
  double softest = kUnlimited;  // of the nodes that are still to be merged
  for (int node = tree.nodes() - 1; node >= tree.leaves; --node) {
    const Merge merge = tree.parents(node);
    softest = std::min({softest, tree[merge.first].pt, tree[merge.second].pt});
    // Stopping early is always right, so the margin for rounding costs nothing.
    const bool merges = kt_scale(tree, merge) < softest * (kRadius * (1 - 1e-9));
    left = merges ? left : 2 * tree.leaves - node;
  }
  return left;
}

/// The last two nodes of a kt clustering of at least two particles. Its jets go to the beam in
/// rising pT, so they are the hardest two, unless the second left before the first was complete.
Merge last_two(const Tree& tree) {
  int first = -1, second = -1;
  for (int root : tree.roots) {
    if (first < 0 || tree[root].pt > tree[first].pt) std::swap(root, first);
    if (root >= 0 && (second < 0 || tree[root].pt > tree[second].pt)) second = root;
  }
  if (second < 0) return tree.parents(first);
  if (first == tree.nodes() - 1) {
    for (int node = first; node >= tree.leaves && node > second; --node) {
      if (kt_scale(tree, tree.parents(node)) > tree[second].pt * kRadius) {
        return tree.parents(first);
      }
    }
  }
  return {first, second};
}

}  // namespace

void KtDeltaR::prepare(Batch& batch) {
  for (int i = 0; i < batch.size(); ++i) {
    const Tree& tree = batch.tree(i, {Algorithm::kt});
    nodes_.clear();
    if (tree.leaves >= 2) tree.exclusive_nodes(nodes_before_the_beam(tree), nodes_);
    std::erase_if(nodes_, [&](int node) { return !(tree[node].pt > kLeastNodePt); });
    regrouper_.set(i, batch.particles(i), tree, nodes_);
  }
  regrouper_.run(batch.size(), {Algorithm::kt, kRadius});
}

double KtDeltaR::of(int i) const {
  const Tree& tree = regrouper_.tree(i);
  if (tree.leaves < 2) return 0;
  const auto [first, second] = last_two(tree);
  const double deta = tree[first].momentum.eta() - tree[second].momentum.eta();
  const double dphi = shorter_arc(broadcast(tree[first].phi - tree[second].phi))[0];
  return std::sqrt(deta * deta + dphi * dphi);
}

}  // namespace jetsmith::JETSMITH_ISA
