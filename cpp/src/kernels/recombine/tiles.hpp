// For large events: slots in tiles of nearby nodes, so that a scan can skip most of them.
#pragma once

#include <numeric>

#include "kernels/momenta.hpp"
#include "kernels/recombine/slots.hpp"

namespace jetsmith::JETSMITH_ISA {

class Tiles {
 public:
  static constexpr int kSlots = 64;
  static constexpr int kSpan = kSlots / kLanes * kBlock;

  /// Orders the particles so that each run of kSlots is a compact patch: strips of rapidity, cut
  /// along φ. Equal counts, not equal sizes, keep the tiles useful inside dense jets.
  const std::vector<int>& arrange(const Momenta& particles) {
    count_ = (particles.size + kSlots - 1) / kSlots;
    order_.resize(particles.size);
    std::iota(order_.begin(), order_.end(), 0);
    const int tiles_per_strip = static_cast<int>(std::ceil(std::sqrt(count_ * 0.7)));
    const int strip = tiles_per_strip * kSlots;
    split(order_, particles.rapidity, strip);
    for (int begin = 0; begin < particles.size; begin += strip) {
      const auto members =
          std::span(order_).subspan(begin, std::min(strip, particles.size - begin));
      split(members, particles.phi, kSlots);
    }

    const int stride = padded(count_);
    double* next = columns_.reserve(6 * stride);
    for (double** column : {&low_y_, &high_y_, &low_phi_, &high_phi_, &weight_, &key_}) {
      *column = std::exchange(next, next + stride);
    }
    for (int tile = 0; tile < stride; ++tile) clear(tile);
    live_.assign(count_, 0);
    return order_;
  }

  /// Widens a tile's bounds to hold the node in `slot`.
  JETSMITH_INLINE void include(int tile, const double* slot) {
    low_y_[tile] = std::min(low_y_[tile], slot[kRapidity]);
    high_y_[tile] = std::max(high_y_[tile], slot[kRapidity]);
    low_phi_[tile] = std::min(low_phi_[tile], slot[kPhi]);
    high_phi_[tile] = std::max(high_phi_[tile], slot[kPhi]);
    weight_[tile] = std::min(weight_[tile], slot[kWeight]);
  }

  JETSMITH_INLINE void lower_key(int tile, double key) { key_[tile] = std::min(key_[tile], key); }

  /// Finds a tile's least key again, after one has risen or gone.
  JETSMITH_INLINE void refresh_key(int tile, const double* slots) {
    Doubles least = broadcast(kFar);
    for (int at = 0; at < kSpan; at += kBlock) {
      least = min(least, load(slots + tile * kSpan + at + kKey));
    }
    key_[tile] = reduce_min(least);
  }

  int& live(int tile) { return live_[tile]; }

  void clear(int tile) {
    low_y_[tile] = low_phi_[tile] = 1e9;
    high_y_[tile] = high_phi_[tile] = -1e9;
    weight_[tile] = key_[tile] = kFar;
  }

  /// Offers every distance that could be the seeker's least, or tie with it.
  template <class Measure>
  JETSMITH_INLINE void scan(const double* slots, int own_tile, const Seeker<Measure>& seeker,
                            double beam, Tags tags, Nearest& nearest) const {
    const auto visit = [&](int tile) {
      const double* block = slots + tile * kSpan;
      for (int left = live_[tile]; left > 0; left -= kLanes, block += kBlock) {
        nearest.offer(seeker.distances(block, tags));
      }
      const double least = std::min(beam, reduce_min(nearest.best));
      return tags.clear_of(broadcast(least), seeker.weight);
    };
    Doubles reach = visit(own_tile);
    for (int first = 0; first < count_; first += kLanes) {
      unsigned near = lane_bits(least_distances(first, seeker) <= reach);
      for (; near != 0; near &= near - 1) {
        const int tile = first + std::countr_zero(near);
        if (tile != own_tile && tile < count_) reach = visit(tile);
      }
    }
  }

  [[nodiscard]] JETSMITH_INLINE Doubles least_keys() const {
    Doubles least = broadcast(kFar);
    for (int first = 0; first < count_; first += kLanes) least = min(least, load(key_ + first));
    return least;
  }

 private:
  /// Rearranges `members` into runs of `run` by rising coordinate, without sorting inside a run.
  static void split(std::span<int> members, const double* coordinate, std::size_t run) {
    if (members.size() <= run) return;
    const std::size_t middle = (members.size() + run - 1) / run / 2 * run;
    std::ranges::nth_element(members, members.begin() + middle, {},
                             [coordinate](int i) { return coordinate[i]; });
    split(members.first(middle), coordinate, run);
    split(members.subspan(middle), coordinate, run);
  }

  /// Lower bounds on the distance to any node of the tiles from `first` on.
  template <class Measure>
  JETSMITH_INLINE Doubles least_distances(int first, const Seeker<Measure>& seeker) const {
    const Doubles low_phi = load(low_phi_ + first), high_phi = load(high_phi_ + first);
    const Doubles dy =
        max(load(low_y_ + first) - seeker.rapidity, seeker.rapidity - load(high_y_ + first));
    const Doubles direct = max(low_phi - seeker.phi, seeker.phi - high_phi);
    const Doubles around = 2 * kPi + min(low_phi - seeker.phi, seeker.phi - high_phi);
    const Doubles dphi = max(min(direct, around), Doubles{});
    const Doubles separation = max(dy, Doubles{}) * max(dy, Doubles{}) + dphi * dphi;
    // The factor 2 covers rounding here, so that a tile is never skipped wrongly.
    const Doubles lowered = separation - 2 * kAbsoluteError;
    return lowered > 0.0 ? lowered * min(seeker.weight, load(weight_ + first)) : broadcast(-kFar);
  }

  int count_ = 0;
  double *low_y_ = nullptr, *high_y_ = nullptr, *low_phi_ = nullptr, *high_phi_ = nullptr;
  double *weight_ = nullptr, *key_ = nullptr;  // the least in each tile
  Buffer<double> columns_;
  std::vector<int> live_, order_;
};

}  // namespace jetsmith::JETSMITH_ISA
