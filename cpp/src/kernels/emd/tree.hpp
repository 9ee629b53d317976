// The basis of the network simplex: a spanning tree without pointers.
//
// A walk round the tree passes each edge twice: out, from its row to its column, and back. Each
// passage, and one visit of each node, has a time on a clock that wraps round. The times alone say
// which edges lie between two nodes and which nodes an edge cuts off, so a pivot is a few passes of
// vector arithmetic.
#pragma once

#include "kernels/emd/greedy.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

template <class Word>
struct Tree {
  using Time = HalfOf<Word>;

  static Time high(Word times) { return static_cast<Time>(times >> kHalfBits<Word>); }
  static Time low(Word times) { return static_cast<Time>(times); }

  /// Builds the tree of the shipments, with its flows and potentials.
  void plant(const Grid<Word>& grid, std::span<const Shipment<Word>> shipments);

  /// Takes the shape of a quick tree. Flows and potentials are left to `settle`.
  void copy_shape(const Grid<Word>& grid, const Tree<std::uint32_t>& quick, const QuickGrid& from);

  /// Works out the flows, and the potentials from the cost of each edge.
  /// Returns whether all flows are positive.
  bool settle(const Grid<Word>& grid, const Word* edge_costs);

  int edges = 0;
  // By edge. The padding has equal times, so it lies between no two nodes.
  Word *row = nullptr, *column = nullptr, *flow = nullptr;
  Word* passages = nullptr;  ///< the time out in the high half, and the time back in the low one
  // By node. Along each edge, the column's potential is the row's plus the cost.
  Word* potential = nullptr;
  Word* visit = nullptr;  ///< the time in the high half; the low one is the simplex's to use

 private:
  void reset(const Grid<Word>& grid);

  Buffer<Word> arrays_, scratch_;
};

}  // namespace jetsmith::JETSMITH_ISA::transport
