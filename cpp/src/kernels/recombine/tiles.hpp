// For events and large jets: slots in tiles of nearby nodes, so that a scan can skip most of them.
#pragma once

#include "kernels/momenta.hpp"
#include "kernels/recombine/bounds.hpp"

namespace jetsmith::JETSMITH_ISA {

class Tiles {
 public:
  static constexpr int kSlots = 32;
  static constexpr int kSpan = kSlots / kLanes * kBlock;

  /// Empties the tiles, and orders the particles so that each run of kSlots is a compact patch.
  std::span<const int> arrange(const Momenta& particles);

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

  /// Calls `found(first, bits)` until it has been given every tile that may hold a node in `reach`.
  template <class Measure, class Found>
  JETSMITH_INLINE void find(const Seeker<Measure>& seeker, Doubles reach, Found found) const {
    const int groups = padded(count_) / kLanes;
    if (!has_groups()) {
      std::uint64_t near = 0;
      for (int group = 0; group < groups; ++group) {
        near |= std::uint64_t{tiles_.within(group, seeker, reach)} << group * kLanes;
      }
      return found(0, near);
    }
    for (int first = 0; first < groups; first += 64) {
      std::uint64_t near = 0;
      for (int bit = 0; bit < std::min(64, groups - first); bit += kLanes) {
        near |= std::uint64_t{groups_.within((first + bit) / kLanes, seeker, reach)} << bit;
      }
      for (; near != 0; near &= near - 1) {
        const int group = first + std::countr_zero(near);
        found(group * kLanes, tiles_.within(group, seeker, reach));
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
