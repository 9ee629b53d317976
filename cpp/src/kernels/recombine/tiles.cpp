#include "kernels/recombine/tiles.hpp"

#include <algorithm>
#include <numeric>

namespace jetsmith::JETSMITH_ISA {
namespace {

/// Sorts roughly, by counting into twice as many bins as there are nodes. Any order would be
/// right, since the bounds are taken from the nodes; a good one makes them small.
void sort_roughly(std::span<const int> from, const double* coordinate, int* to,
                  std::vector<int>& counts) {
  double low = kFar, high = -kFar;
  for (const int i : from) {
    low = std::min(low, coordinate[i]);
    high = std::max(high, coordinate[i]);
  }
  const double scale = 2.0 * static_cast<double>(from.size()) / (high - low + 1e-9);
  const auto bin = [&](int i) { return static_cast<int>((coordinate[i] - low) * scale); };
  counts.assign(2 * from.size() + 2, 0);
  for (const int i : from) ++counts[bin(i) + 1];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (const int i : from) to[counts[bin(i)]++] = i;
}

}  // namespace

// Strips of rapidity, cut along φ. Equal counts, not equal sizes, keep tiles useful inside jets.
std::span<const int> Tiles::arrange(int size, const double* rapidity, const double* phi) {
  count_ = (size + kSlots - 1) / kSlots;
  tiles_.reset(count_);
  groups_.reset(padded(count_) / kLanes);
  keys_ = key_memory_.reserve(count_ + 2 * kLanes);
  std::fill_n(keys_, count_ + 2 * kLanes, kFar);
  live_.assign(count_, 0);

  order_.resize(size);
  spare_.resize(size);
  std::iota(order_.begin(), order_.end(), 0);
  sort_roughly(order_, rapidity, spare_.data(), counts_);
  const int strip = kSlots * static_cast<int>(std::ceil(std::sqrt(count_ * 0.7)));
  for (int begin = 0; begin < size; begin += strip) {
    const auto members = std::span(spare_).subspan(begin, std::min(strip, size - begin));
    sort_roughly(members, phi, order_.data() + begin, counts_);
  }
  return order_;
}

}  // namespace jetsmith::JETSMITH_ISA
