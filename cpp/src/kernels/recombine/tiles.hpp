// For events and large jets: slots in tiles of nearby nodes, so that a scan can skip most of them.
#pragma once

#include <span>

#include "kernels/recombine/bounds.hpp"

namespace jetsmith::JETSMITH_ISA {

class Tiles {
 public:
  static constexpr int kSlots = 32;
  static constexpr int kSpan = kSlots / kLanes * kBlock;

  /// Empties the tiles, and orders `size` nodes so that each run of kSlots is a compact patch.
  std::span<const int> arrange(int size, const double* rapidity, const double* phi);

  [[nodiscard]] int count() const { return count_; }

  /// Widens the bounds of a tile, and of its group of kLanes tiles, to hold the node in `slot`.
  JETSMITH_INLINE void include(int tile, const double* slot) {
    tiles_.include(tile, slot);
    if (has_groups()) groups_.include(tile / kLanes, slot);
  }

  JETSMITH_INLINE void lower_key(int tile, double key) { keys_[tile] = std::min(keys_[tile], key); }

  /// Finds a tile's least key and weight again, after one has risen or gone.
  JETSMITH_INLINE void refresh(int tile, const double* slots) {
    Doubles key = broadcast(kFar), weight = broadcast(kFar);
#pragma GCC unroll 8
    for (int at = 0; at < kSpan; at += kBlock) {
      key = min(key, load(slots + tile * kSpan + at + kKey));
      weight = min(weight, load(slots + tile * kSpan + at + kWeight));
    }
    trade_lanes<1>(key, weight);
    const Doubles least = reduce_pairs(min(key, weight));
    keys_[tile] = least[0];
    tiles_.set_least_weight(tile, least[1]);
    if (live_[tile] == 0) tiles_.clear(tile);
  }

  int& live(int tile) { return live_[tile]; }

  /// Offers the distances to the nodes of one tile.
  template <class Measure>
  JETSMITH_INLINE static void visit(const double* slots, int tile, const Seeker<Measure>& seeker,
                                    Tags tags, Nearest& nearest) {
#pragma GCC unroll 8
    for (int at = 0; at < kSpan; at += kBlock) {
      nearest.offer(seeker.distances(slots + tile * kSpan + at, tags));
    }
  }

  /// Visits every tile but `own_tile` that may hold a node within `reach`.
  template <class Measure>
  JETSMITH_INLINE void visit_others(const double* slots, unsigned own_tile,
                                    const Seeker<Measure>& seeker, double reach, Tags tags,
                                    Nearest& nearest) {
    const auto visit_from = [&](int first, std::uint64_t near) __attribute__((always_inline)) {
      near &= ~(std::uint64_t{own_tile - first < 64} << (own_tile - first) % 64);
      for (; near != 0; near &= near - 1) {
        visit(slots, first + std::countr_zero(near), seeker, tags, nearest);
      }
    };
    if (!has_groups()) return visit_from(0, tiles_.within(0, count_, seeker, reach));

    const int groups = padded(count_) / kLanes;
    for (int first = 0; first < groups; first += 64) {
      std::uint64_t near = groups_.within(first, std::min(64, groups - first), seeker, reach);
      for (; near != 0; near &= near - 1) {
        const int group = first + std::countr_zero(near);
        groups_.set_least_weight(group, tiles_.least_weight_from(group * kLanes));
        visit_from(group * kLanes, tiles_.within(group * kLanes, kLanes, seeker, reach));
      }
    }
  }

  [[nodiscard]] JETSMITH_INLINE Doubles least_keys() const {
    Doubles even = broadcast(kFar), odd = even;
    for (int first = 0; first < count_; first += 2 * kLanes) {
      even = min(even, load(keys_ + first));
      odd = min(odd, load(keys_ + first + kLanes));
    }
    return min(even, odd);
  }

 private:
  [[nodiscard]] bool has_groups() const { return count_ > 64; }

  /// The least of the even lanes in lane 0, and of the odd ones in lane 1.
  template <int Distance = kLanes / 2>
  JETSMITH_INLINE static Doubles reduce_pairs(Doubles x) {
    if constexpr (Distance > 1) return reduce_pairs<Distance / 2>(min(x, swap_lanes<Distance>(x)));
    return x;
  }

  int count_ = 0;
  Bounds tiles_, groups_;
  double* keys_ = nullptr;  // the least in each tile
  Buffer<double> key_memory_;
  std::vector<int> live_, order_, spare_, counts_;
};

}  // namespace jetsmith::JETSMITH_ISA
