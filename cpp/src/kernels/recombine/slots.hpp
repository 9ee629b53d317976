// The nodes that are still to be merged, laid out for vector scans.
// docs/algorithms/recombination.md explains owners, keys and tags.
#pragma once

#include "simd/math.hpp"

namespace jetsmith::JETSMITH_ISA {

// Slots come in blocks of one vector per field; these are the offsets from a slot to its fields.
inline constexpr int kRapidity = 0;
inline constexpr int kPhi = kLanes;
inline constexpr int kWeight = 2 * kLanes;  ///< pT², 1 or 1 / pT²
inline constexpr int kRank = 3 * kLanes;    ///< the higher rank owns a pair; tagged with the node
inline constexpr int kKey = 4 * kLanes;     ///< the least distance it owns; tagged with the node
inline constexpr int kBlock = 5 * kLanes;

inline constexpr double kFar = 1e300;         ///< the key and the rank of an empty slot
inline constexpr double kMergedRank = 1e290;  ///< above every particle's

// Our coordinates differ from FastJet's by less than 1e-14, so a ΔR² differs by less than
// kRelativeError · ΔR² + kAbsoluteError.
inline constexpr double kRelativeError = 2e-11;
inline constexpr double kAbsoluteError = 1e-17;

constexpr int slot_offset(unsigned slot) { return slot / kLanes * kBlock + slot % kLanes; }

/// Keeps a node's number in the low bits of a double, so that a minimum says whose it is.
class Tags {
 public:
  explicit Tags(int nodes) : mask_(std::bit_ceil(static_cast<unsigned>(nodes) + 1) - 1) {}

  /// A number that no node has.
  [[nodiscard]] int nobody() const { return static_cast<int>(mask_); }
  [[nodiscard]] int read(double value) const {
    return static_cast<int>(std::bit_cast<std::uint64_t>(value) & mask_);
  }
  [[nodiscard]] double write(double value, int node) const {
    return std::bit_cast<double>((std::bit_cast<std::uint64_t>(value) & ~mask_) | node);
  }
  /// `value` with the tags of `tagged`.
  [[nodiscard]] JETSMITH_INLINE Doubles copy(Doubles value, Doubles tagged) const {
    return from_bits(select_bits(broadcast(mask_), to_bits(tagged), to_bits(value)));
  }

  /// Any distance above this is larger than `distance` in FastJet's arithmetic too.
  template <class T>
  [[nodiscard]] JETSMITH_INLINE T clear_of(T distance, T owner_weight) const {
    using JETSMITH_ISA::abs;
    using std::abs;
    return distance + (abs(distance) * margin_ + owner_weight * (4 * kAbsoluteError));
  }

 private:
  std::uint64_t mask_;
  double margin_ = 4 * kRelativeError + 0x1p-50 * static_cast<double>(mask_);
};

/// The two least distances offered so far, lane by lane.
struct Nearest {
  Doubles best = broadcast(kFar);
  Doubles second = broadcast(kFar);

  JETSMITH_INLINE void offer(Doubles distance) {
    const auto [lesser, greater] = order_positive(best, distance);
    best = lesser;
    second = min(second, greater);
  }
};

/// What one scan leaves in each lane, before the lanes are combined.
struct Scan {
  Nearest nearest;
  Doubles least_key = broadcast(kFar);
};

/// Combines the lanes of kLanes scans at once; lane i of the result belongs to scan i.
template <int Count = kLanes>
JETSMITH_INLINE Scan combine(const Scan* scans) {
  if constexpr (Count == 1) {
    return *scans;
  } else {
    Scan a = combine<Count / 2>(scans), b = combine<Count / 2>(scans + Count / 2);
    trade_lanes<Count / 2>(a.nearest.best, b.nearest.best);
    trade_lanes<Count / 2>(a.nearest.second, b.nearest.second);
    trade_lanes<Count / 2>(a.least_key, b.least_key);
    a.nearest.second = min(a.nearest.second, b.nearest.second);
    a.nearest.offer(b.nearest.best);
    return {a.nearest, min(a.least_key, b.least_key)};
  }
}

/// ΔR², lowered by its absolute error so that it never overstates.
JETSMITH_INLINE Doubles plain_separation(Doubles dy, Doubles dphi) {
  return multiply_add(dy, dy, multiply_add(dphi, dphi, broadcast(-kAbsoluteError)));
}

/// The distance measure, as far as it is known at compile time.
template <bool Weighted, bool Periodic, bool Limited>
struct Measure {
  static constexpr bool kWeighted = Weighted;
  static constexpr bool kLimited = Limited;  ///< whether to leave out pairs wider than the radius

  JETSMITH_INLINE static Doubles separation(Doubles dy, Doubles dphi) {
    return plain_separation(dy, Periodic ? shorter_arc(dphi) : dphi);
  }
};

/// One node, in every lane, looking for the nearest of the nodes that it owns a pair with.
template <class Measure>
struct Seeker {
  Doubles rapidity, phi, weight, rank;
  Doubles least_weight;  ///< of the nodes that it can own a pair with
  Doubles range;  ///< a pair at a larger ΔR² never merges, as one of the two meets the beam first

  JETSMITH_INLINE Seeker(const double* slot, double radius_squared)
      : rapidity(broadcast(slot[kRapidity])),
        phi(broadcast(slot[kPhi])),
        weight(broadcast(slot[kWeight])),
        rank(broadcast(slot[kRank])),
        least_weight(rank < 0.5 * kMergedRank ? weight : Doubles{}),
        range(broadcast(radius_squared * (1 + 1e-6))) {}

  /// The distances to one block of slots, tagged with their nodes; kFar for pairs it does not own.
  JETSMITH_INLINE Doubles distances(const double* block, Tags tags) const {
    Doubles distance =
        Measure::separation(rapidity - load(block + kRapidity), phi - load(block + kPhi));
    const Doubles others = load(block + kRank);
    const auto wanted = Measure::kLimited ? (others < rank) & (distance < range) : others < rank;
    if constexpr (Measure::kWeighted) distance *= min(weight, load(block + kWeight));
    return wanted ? tags.copy(distance, others) : broadcast(kFar);
  }
};

JETSMITH_INLINE void empty_slot(double* slot) {
  slot[kWeight] = kFar;
  slot[kRank] = kFar;
  slot[kKey] = kFar;
}

JETSMITH_INLINE void empty_block(double* block) {
  store(block + kRapidity, Doubles{});
  store(block + kPhi, Doubles{});
  store(block + kWeight, broadcast(kFar));
  store(block + kRank, broadcast(kFar));
  store(block + kKey, broadcast(kFar));
}

}  // namespace jetsmith::JETSMITH_ISA
