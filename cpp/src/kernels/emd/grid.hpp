// A transport problem rounded to integers: 32 bits for the quick stage, 64 for the exact one.
#pragma once

#include <limits>

#include "kernels/emd/problem.hpp"
#include "kernels/emd/tiles.hpp"
#include "simd/halves.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

/// `Word` is unsigned, so that sums wrap round; words are compared as signed numbers.
///
/// Rows and columns are both nodes: column j is node j, and row i is node `stride + i`.
template <class Word>
class Grid {
 public:
  using Signed = std::make_signed_t<Word>;
  static constexpr bool kExact = sizeof(Word) == 8;
  static constexpr int kWidth = kLanesOf<Word>;
  /// The largest cost. Exact costs leave room for a sum along any path between two nodes.
  static constexpr Word kCostRange = Word{1} << (kExact ? 48 : 29);
  /// The most that float32 adds to a quick cost or takes from it: 5 parts in 2^24 of the range.
  static constexpr int kFloatError = 160;

  /// Takes the shape of the problem and rounds its weights.
  void set_weights(const Problem& problem);
  /// Rounds all costs.
  void set_costs(const Problem& problem);

  [[nodiscard]] int nodes() const { return stride + padded<Word>(rows); }
  [[nodiscard]] int edges() const { return rows + columns - 1; }

  /// A row of costs, each with the number of its row in the bits of `index_mask`.
  [[nodiscard]] const Word* tagged_costs(int row) const { return costs_.data() + row * stride; }
  [[nodiscard]] Word cost(int row, int column) const {
    return tagged_costs(row)[column] & ~cost_tag();
  }
  [[nodiscard]] Word cost_tag() const { return kExact ? 0 : index_mask; }
  /// Makes an edge dearer than any other.
  void forbid(int row, int column) { costs_.data()[row * stride + column] = 2 * kCostRange; }

  /// The pT that a flow stands for, as a share of the total, without the perturbation.
  [[nodiscard]] double share(Word flow) const {
    return static_cast<Signed>((flow + (Word{1} << spare_bits_ >> 1)) >> spare_bits_) * unit_;
  }

  int rows = 0, columns = 0;
  int stride = 0;          ///< the columns, padded to whole vectors
  Word index_mask = 0;     ///< low bits that can hold the number of any row or column
  Word total = 0;          ///< the sum of the rows' weights, and of the columns'
  Word* weight = nullptr;  ///< by node; zero in the padding

 private:
  Buffer<Word> weights_, costs_;
  Buffer<float> positions_;
  int spare_bits_ = 0;
  double unit_ = 0;
};

using QuickGrid = Grid<std::uint32_t>;
using ExactGrid = Grid<std::uint64_t>;

/// Costs from `Problem::cost`, on the exact grid.
JETSMITH_INLINE Bits exact_costs(Doubles costs) {
  return to_bits(costs * static_cast<double>(ExactGrid::kCostRange) + kRounder) -
         to_bits(broadcast(kRounder));
}

}  // namespace jetsmith::JETSMITH_ISA::transport
