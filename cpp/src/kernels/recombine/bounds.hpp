// Boxes around patches of nodes, to tell which patches a scan can skip.
#pragma once

#include "kernels/recombine/slots.hpp"

namespace jetsmith::JETSMITH_ISA {

class Bounds {
 public:
  /// Makes `count` boxes that hold nothing.
  void reset(int count) {
    blocks_ = memory_.reserve(padded(count) / kLanes * kBlock);
    for (int box = 0; box < padded(count); ++box) clear(box);
  }

  JETSMITH_INLINE void clear(int box) {
    double* const at = blocks_ + slot_offset(box);
    at[kLowRapidity] = at[kLowPhi] = 1e9;
    at[kHighRapidity] = at[kHighPhi] = -1e9;
    at[kLeastWeight] = kFar;
  }

  /// Widens a box to hold the node in `slot`.
  JETSMITH_INLINE void include(int box, const double* slot) {
    double* const at = blocks_ + slot_offset(box);
    at[kLowRapidity] = std::min(at[kLowRapidity], slot[kRapidity]);
    at[kHighRapidity] = std::max(at[kHighRapidity], slot[kRapidity]);
    at[kLowPhi] = std::min(at[kLowPhi], slot[kPhi]);
    at[kHighPhi] = std::max(at[kHighPhi], slot[kPhi]);
    at[kLeastWeight] = std::min(at[kLeastWeight], slot[kWeight]);
  }

  JETSMITH_INLINE void set_least_weight(int box, double weight) {
    blocks_[slot_offset(box) + kLeastWeight] = weight;
  }

  /// The least weight in the kLanes boxes from `first` on.
  [[nodiscard]] JETSMITH_INLINE double least_weight_from(int first) const {
    return reduce_min(load(blocks_ + slot_offset(first) + kLeastWeight));
  }

  /// A bit for each of up to 64 boxes from `first` on that may hold a node within `reach`.
  template <class Measure>
  JETSMITH_INLINE std::uint64_t within(int first, int count, const Seeker<Measure>& seeker,
                                       double reach) const {
    std::uint64_t near = 0;
    const double* block = blocks_ + slot_offset(first);
    for (int bit = 0; bit < count; bit += kLanes, block += kBlock) {
      near |= std::uint64_t{block_within(block, seeker, broadcast(reach))} << bit;
    }
    return near;
  }

 private:
  // Boxes come in blocks of five vectors, like slots.
  static constexpr int kLowRapidity = 0, kHighRapidity = kLanes, kLowPhi = 2 * kLanes,
                       kHighPhi = 3 * kLanes, kLeastWeight = 4 * kLanes;

  template <class Measure>
  JETSMITH_INLINE static unsigned block_within(const double* at, const Seeker<Measure>& seeker,
                                               Doubles reach) {
    const Doubles before = load(at + kLowPhi) - seeker.phi, past = seeker.phi - load(at + kHighPhi);
    const Doubles dphi = min(max(before, past), 2 * kPi + min(before, past));
    const Doubles dy =
        max(load(at + kLowRapidity) - seeker.rapidity, seeker.rapidity - load(at + kHighRapidity));
    const Doubles separation = plain_separation(max(dy, Doubles{}), max(dphi, Doubles{}));
    const Doubles weight = min(seeker.weight, max(seeker.least_weight, load(at + kLeastWeight)));
    return less_bits(separation, seeker.range) &
           less_bits(separation * weight, max(reach, broadcast(1e-300)));
  }

  Buffer<double> memory_;
  double* blocks_ = nullptr;
};

}  // namespace jetsmith::JETSMITH_ISA
