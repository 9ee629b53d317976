// The pass over all costs that finds the cheapest row of every column.
#pragma once

#include "kernels/emd/grid.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

/// The least cost + offset[row] in each column goes to `least`, and its row to `cheapest`.
/// The rows searched are `row_at(0)` to `row_at(count - 1)`. Quick offsets leave the tag clear.
template <class Word, class RowAt>
JETSMITH_INLINE void sweep(const Grid<Word>& grid, const Word* offset, int count, RowAt row_at,
                           Word* least, Word* cheapest) {
  using Signed = typename Grid<Word>::Signed;
  constexpr int width = Grid<Word>::kWidth;
  constexpr bool tagged = !Grid<Word>::kExact;
  const Word tag = grid.cost_tag();
  for_each_tile<Word, tagged ? 8 : 4>(grid.stride, [&]<int Vectors>(int first) {
    Vec<Signed> best[Vectors], best_row[Vectors] = {};
    JETSMITH_UNROLL
    for (int v = 0; v < Vectors; ++v) best[v] = broadcast(std::numeric_limits<Signed>::max());
    for (int k = 0; k < count; ++k) {
      const int row = row_at(k);
      const Word* costs = grid.tagged_costs(row) + first;
      JETSMITH_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Vec<Signed> sum = as_signed(load(costs + v * width) + offset[row]);
        if constexpr (!tagged) best_row[v] = sum < best[v] ? broadcast<Signed>(row) : best_row[v];
        best[v] = min(best[v], sum);
      }
    }
    JETSMITH_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      store(least + first + v * width, as_unsigned(best[v]) & ~tag);
      store(cheapest + first + v * width,
            tagged ? as_unsigned(best[v]) & tag : as_unsigned(best_row[v]));
    }
  });
}

}  // namespace jetsmith::JETSMITH_ISA::transport
