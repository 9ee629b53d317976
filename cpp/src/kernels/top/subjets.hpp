// The subjets that the top taggers work with.
#pragma once

#include <jetsmith/top_taggers.hpp>

#include "kernels/batches.hpp"
#include "kernels/recombine/regrouper.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Sorts nodes by falling pT, and keeps at most `count` of those above `min_pt`.
inline void keep_hardest(const Tree& tree, double min_pt, int count, std::vector<int>& nodes) {
  std::erase_if(nodes, [&](int node) { return !(tree[node].pt > std::max(min_pt, kLeastNodePt)); });
  std::ranges::sort(nodes, {}, [&](int node) { return std::pair(-tree[node].pt, node); });
  if (std::ssize(nodes) > count) nodes.resize(count);
}

/// The nodes of a whole jet's C/A tree that are its C/A subjets of `radius`.
inline void cut_at_angle(const Tree& tree, double radius, std::vector<int>& nodes) {
  cut_tree(tree, [&](Merge merge) { return tree.separation(merge); }, radius, nodes);
}

/// Makes the inputs of shower deconstruction.
class ShowerSubjets {
 public:
  /// Those of member i, hardest first. They hold until the next call.
  std::span<const FourMomentum> find(Batch& batch, int i, const Deconstruction& options) {
    const Tree& tree =
        batch.tree(i, {options.subjet_radius ? Algorithm::cambridge : Algorithm::kt});
    if (options.subjet_radius) {
      cut_at_angle(tree, *options.subjet_radius, nodes_);
    } else {
      const auto scale = [&](Merge merge) { return kt_scale(tree, merge); };
      cut_tree(tree, scale, options.splitting_scale, nodes_);
    }
    keep_hardest(tree, options.min_subjet_pt, options.max_subjets, nodes_);
    subjets_.clear();
    for (const int node : nodes_) subjets_.push_back(tree[node].momentum);
    return subjets_;
  }

 private:
  std::vector<int> nodes_;
  std::vector<FourMomentum> subjets_;
};

}  // namespace jetsmith::JETSMITH_ISA
