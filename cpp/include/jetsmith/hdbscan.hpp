// HDBSCAN (arXiv:1705.07321) with min_samples = 1, on the points of many events.
#pragma once

#include <cstdint>
#include <jetsmith/execution.hpp>
#include <span>
#include <vector>

namespace jetsmith {

/// The time grows with the square of a set's size, so no set may hold more points than this.
inline constexpr std::int64_t kMaxPoints = 50'000;
inline constexpr int kMaxDimensions = 64;

/// Set i holds the points offsets[i] to offsets[i + 1]. A point's coordinates are adjacent.
struct PointSets {
  std::span<const std::int64_t> offsets;
  std::span<const double> coordinates;
  int dimensions = 3;

  [[nodiscard]] std::size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  void check() const;
};

struct Hdbscan {
  int min_cluster_size = 2;
  double epsilon = 0.3;  ///< clusters closer than this stay together (arXiv:1911.02282)

  void check() const;
};

/// Each point's cluster, counted within its set in order of first appearance; −1 for noise.
/// A whole set is never one cluster.
[[nodiscard]] std::vector<std::int32_t> hdbscan(const PointSets& sets, const Hdbscan& options,
                                                const Execution& execution = {});

}  // namespace jetsmith
