// The state of one event or jet while it is being clustered.
#pragma once

#include "kernels/recombine/tiles.hpp"
#include "kernels/recombine/tree.hpp"

namespace jetsmith::JETSMITH_ISA {

template <class T>
JETSMITH_INLINE T weight_of(T pt, Algorithm algorithm) {
  if (algorithm == Algorithm::kt) return pt * pt;
  return algorithm == Algorithm::antikt ? 1.0 / (pt * pt) : T{} + 1.0;
}

class Problem {
 public:
  static constexpr int kGone = -1;

  struct Node {
    int slot;     ///< its offset in `slots`, or kGone
    int partner;  ///< whom its key points to: itself for the beam, nobody if that is in doubt
  };

  /// Lays the particles out in `blocks` blocks of slots, in their own order and without keys.
  void start(const Momenta& particles, Tree& its_tree, Algorithm algorithm, int blocks, Tags tags);

  /// Moves the slots into tiles, with keys that make every particle look for its partner first.
  void spread_over_tiles(const Momenta& particles, Tags tags);

  /// Gives every particle its first key, a block of them at a time.
  template <class Measure>
  void find_first_keys(double radius_squared, Tags tags) {
    const double* const end = slots + padded(live) / kLanes * kBlock;
    for (double* block = slots; block != end; block += kBlock) {
      const Doubles rapidity = load(block + kRapidity), phi = load(block + kPhi);
      const Doubles weight = load(block + kWeight), rank = load(block + kRank);
      Nearest nearest{.best = tags.copy(broadcast(radius_squared), rank)};
      // Without weights, ranks rise with the slots.
      const double* const last = Measure::kWeighted ? end : block + kBlock;
      for (const double* others = slots; others != last; others += kBlock) {
#pragma GCC unroll 8
        for (const double* other = others; other != others + kLanes; ++other) {
          const Doubles its_rank = broadcast(other[kRank]);
          const Doubles separation =
              Measure::separation(rapidity - other[kRapidity], phi - other[kPhi]);
          nearest.offer(its_rank < rank ? tags.copy(separation, its_rank) : broadcast(kFar));
        }
      }
      // Among particles the owner has the smaller weight, so that is the pair's.
      const Doubles key = tags.copy(nearest.best * weight, rank);
      store(block + kKey, rank < kFar ? key : broadcast(kFar));
      const Doubles partner = partner_of(nearest, broadcast(1.0), tags);
      const int first = static_cast<int>(block - slots) / kBlock * kLanes;
      for (int lane = 0; lane < kLanes; ++lane) {
        nodes[first + lane].partner = tags.read(partner[lane]);
      }
    }
  }

  /// Tagged with the nearest node, or with nobody if the second nearest is too close to call.
  JETSMITH_INLINE static Doubles partner_of(const Nearest& nearest, Doubles weight, Tags tags) {
    const Doubles nobody = broadcast(tags.write(1.0, tags.nobody()));
    return nearest.second > tags.clear_of(nearest.best, weight) ? nearest.best : nobody;
  }

  /// Takes a node out; the last one of its tile fills the gap.
  template <bool Tiled>
  JETSMITH_INLINE void remove(int node, Tags tags) {
    const int gap = nodes[node].slot;
    const int tile = Tiled ? gap / Tiles::kSpan : 0;
    --live;
    double* const last =
        slots + tile * Tiles::kSpan + slot_offset(Tiled ? --tiles.live(tile) : live);
    const int moved = tags.read(last[kRank]);
    for (const int field : {kRapidity, kPhi, kWeight, kRank, kKey})
      slots[gap + field] = last[field];
    empty_slot(last);
    nodes[moved].slot = gap;
    nodes[node].slot = kGone;
    if constexpr (Tiled) {
      tiles.live(tile) == 0 ? tiles.clear(tile) : tiles.refresh_key(tile, slots);
    }
  }

  /// Points the cursor at a slot that owns no pair, for a scan that only finds the least key.
  JETSMITH_INLINE void rest_cursor(Tags tags) {
    cursor = slots - kBlock;
    cursor_node = tags.nobody();
  }

  double* slots = nullptr;
  Node* nodes = nullptr;
  Merge* next_merge = nullptr;
  Tree* tree = nullptr;
  double* cursor = nullptr;  ///< the slot to scan from next; its key is kFar meanwhile
  int cursor_node = 0;
  int next_node = 0;
  int live = 0;
  Tiles tiles;

 private:
  Buffer<double> slot_memory_, tile_memory_;
  Buffer<Node> node_memory_;
};

}  // namespace jetsmith::JETSMITH_ISA
