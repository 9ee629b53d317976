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

  /// Lays the particles out by rising rank in `blocks` blocks of slots, without keys.
  void start_in_order(const Momenta& particles, Algorithm algorithm, int blocks, Tags tags);

  /// Keeps the slots with their first keys. A jet is often clustered in both schemes, which start
  /// alike.
  void keep_start(Tags tags);

  /// Starts from the kept slots, keys included, if they hold these particles.
  bool repeat_start(const Momenta& particles, Algorithm algorithm, int blocks, Tags tags);

  /// Lays the particles out in tiles, with keys that make every particle look for its partner
  /// first.
  void start_in_tiles(const Momenta& particles, Algorithm algorithm, Tags tags);

  /// Gathers the nodes into new, full tiles, once merging has left the old ones a third empty.
  JETSMITH_INLINE void keep_tiles_full(Tags tags) {
    if (tiles.count() > kLanes && 3 * live < 2 * tiles.count() * Tiles::kSlots) retile(tags);
  }

  /// Gives every particle its first key, a block of them at a time. Each owns its pairs with the
  /// slots before it, and has the smaller weight in them.
  template <class Measure>
  void find_first_keys(double radius_squared, Tags tags) {
    for (int first = 0; first < live; first += kLanes) {
      double* const block = slots + slot_offset(first);
      const Doubles rapidity = load(block + kRapidity), phi = load(block + kPhi);
      const Doubles rank = load(block + kRank);
      const auto distances = [&](const double* other) {
        return tags.copy(Measure::separation(rapidity - other[kRapidity], phi - other[kPhi]),
                         broadcast(other[kRank]));
      };
      Nearest nearest{.best = tags.copy(broadcast(radius_squared), rank)};
      for (const double* others = slots; others != block; others += kBlock) {
#pragma GCC unroll 8
        for (int lane = 0; lane < kLanes; ++lane) nearest.offer(distances(others + lane));
      }
#pragma GCC unroll 8
      for (int lane = 0; lane + 1 < kLanes; ++lane) {
        nearest.offer(lane_numbers<double>() > 1.0 * lane ? distances(block + lane)
                                                          : broadcast(kFar));
      }

      // Rounding down keeps this key ahead of a newer node's key for the same distance.
      const Doubles key = tags.copy(nearest.best, Doubles{}) * load(block + kWeight);
      store(block + kKey, rank < kFar ? tags.copy(key, rank) : broadcast(kFar));
      double partners[kLanes];
      store(partners, partner_of(nearest, broadcast(1.0), tags));
      for (int lane = 0; lane < std::min(kLanes, live - first); ++lane) {
        nodes[tags.read(block[kRank + lane])].partner = tags.read(partners[lane]);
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
    if constexpr (Tiled) emptied_tile = tile;
  }

  JETSMITH_INLINE void point_cursor(int node) {
    cursor = slots + nodes[node].slot;
    cursor_node = node;
  }

  /// Points the cursor at a slot that owns no pair, for a scan that only finds the least key.
  JETSMITH_INLINE void rest_cursor(Tags tags) {
    cursor = slots - kBlock;
    cursor_node = tags.nobody();
  }

  double* slots = nullptr;
  Node* nodes = nullptr;
  std::vector<int> heirs;  ///< where winners keep their slots: the tree node that each stands for
  Merge* next_merge = nullptr;
  Tree* tree = nullptr;
  double* cursor = nullptr;  ///< the slot to scan from next; its key is kFar meanwhile
  int cursor_node = 0;
  int next_node = 0;
  int live = 0;
  Tiles tiles;
  int emptied_tile = 0;  ///< the last one to lose a node

 private:
  /// Nodes on their way into slots.
  struct Columns {
    const double *rapidity, *phi;
    double *weight, *rank, *key;
  };

  void begin(int particles, Tags tags);
  Columns prepare(const Momenta& particles, Algorithm algorithm, Tags tags);
  void make_slots(int blocks, Tags tags);
  double* fill_slot(int place, const Columns& from, int i, Tags tags);
  void retile(Tags tags);
  void fill_tiles(std::span<const int> order, const Columns& from, Tags tags);

  Buffer<double> slot_memory_, column_memory_;
  Buffer<std::uint64_t> place_memory_;
  Buffer<Node> node_memory_;

  std::vector<double> kept_slots_;
  std::vector<Node> kept_nodes_;
  int kept_nobody_ = 0;
};

}  // namespace jetsmith::JETSMITH_ISA
