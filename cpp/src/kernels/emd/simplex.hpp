// The primal network simplex, on either grid.
#pragma once

#include "kernels/emd/tree.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

/// Each call of `price` gives every column a candidate: its edge of the largest gain, the saving
/// for a unit of flow. `improve` then pivots on several of them, as long as they still gain.
template <class Word>
class Simplex {
 public:
  /// Call once the grid has its weights.
  void rank_columns();

  void price();

  /// Makes at least one pivot and returns true, or returns false as no candidate gains.
  bool improve();

  /// Limits on the least mean cost, in units of the range of costs. Valid right after `price`.
  [[nodiscard]] emd::Interval bounds() const;

  Grid<Word> grid;
  Tree<Word> tree;

 private:
  using Signed = typename Grid<Word>::Signed;
  using Real = std::conditional_t<Grid<Word>::kExact, double, float>;
  class Rewiring;

  Vec<Real> score(Vec<Word> gain, int first) const;
  int find_leaving_edge(Word entering) const;
  Real pivot(int column);

  Buffer<Word> words_;
  Buffer<Real> ranks_;
  Word *candidate_ = nullptr, *gain_ = nullptr;
};

}  // namespace jetsmith::JETSMITH_ISA::transport
