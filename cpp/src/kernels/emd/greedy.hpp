// A first feasible tree, made by shipping along cheap edges.
#pragma once

#include <span>

#include "kernels/emd/sweep.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

/// `condition ? a : b` as arithmetic, for conditions that the processor could not predict.
template <class T>
JETSMITH_INLINE T choose(bool condition, T a, T b) {
  return b ^ ((a ^ b) & -static_cast<T>(condition));
}

/// An edge of the first tree. Its flow uses up the child, which no later shipment names.
template <class Word>
struct Shipment {
  int child, parent;
  Word flow;
};

/// Rows and columns take turns. In a turn, each node of one side that is not used up picks its
/// cheapest partner, all at once; then they ship one by one, unless the partner is gone by then.
template <class Word>
class Greedy {
 public:
  /// `surcharges` are by node, as shares of the range of costs.
  std::span<const Shipment<Word>> ship(const Grid<Word>& grid, const float* surcharges);

 private:
  /// The nodes of one side that are not used up; `listed` may still count some that are.
  struct Side {
    int* nodes;
    int listed;
  };

  void reset(const Grid<Word>& grid, const float* surcharges);
  void rows_pick(const Grid<Word>& grid);
  void columns_pick(const Grid<Word>& grid);
  void take_turn(Side& pickers, Side& partners, int first_partner);

  Buffer<Word> words_;
  Buffer<int> lists_;
  Buffer<Shipment<Word>> shipments_;
  Word *left_ = nullptr, *surcharge_ = nullptr, *pick_ = nullptr, *least_ = nullptr;
  Side rows_{}, columns_{};
  int shipped_ = 0;
};

}  // namespace jetsmith::JETSMITH_ISA::transport
