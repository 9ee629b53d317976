#include "kernels/recombine/problem.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

/// Space for `blocks` blocks, behind one more that holds the resting cursor.
double* make_room(Buffer<double>& memory, int blocks, Tags tags) {
  double* const rest = memory.reserve((blocks + 1) * kBlock);
  empty_block(rest);
  rest[kWeight] = 1e280;  // puts its beam distance beyond every real one
  rest[kRank] = tags.write(1e-290, tags.nobody());
  return rest + kBlock;
}

}  // namespace

void Problem::start(const Momenta& particles, Tree& its_tree, Algorithm algorithm, int blocks,
                    Tags tags) {
  tree = &its_tree;
  live = next_node = particles.size;
  tree->merges.resize(live);
  next_merge = tree->merges.data();
  nodes = node_memory_.reserve(tags.nobody() + 1 + kLanes);
  nodes[tags.nobody()].slot = kGone;
  for (int i = 0; i < live; ++i) nodes[i].slot = slot_offset(i);

  slots = make_room(slot_memory_, blocks, tags);
  for (int i = 0; i < blocks * kLanes; i += kLanes) {
    double* const block = slots + i / kLanes * kBlock;
    if (i >= live) {
      empty_block(block);
      continue;
    }
    const auto real = load(particles.pt + i) > 0.0;
    const Doubles weight = real ? weight_of(load(particles.pt + i), algorithm) : broadcast(1.0);
    // Subtracting the bits from a constant gives a number that falls as the weight rises.
    const Doubles priority = from_bits(2 * to_bits(broadcast(1.0)) - to_bits(weight));
    const Doubles rank = tags.copy(priority, from_bits(lane_numbers<std::uint64_t>() + i));
    store(block + kRapidity, load(particles.rapidity + i));
    store(block + kPhi, load(particles.phi + i));
    store(block + kWeight, weight);
    store(block + kRank, real ? rank : broadcast(kFar));
  }
  rest_cursor(tags);
}

void Problem::spread_over_tiles(const Momenta& particles, Tags tags) {
  const std::vector<int>& order = tiles.arrange(particles);
  const int blocks = (live + Tiles::kSlots - 1) / Tiles::kSlots * Tiles::kSlots / kLanes;
  const double* const untiled = std::exchange(slots, make_room(tile_memory_, blocks, tags));
  for (int block = 0; block < blocks; ++block) empty_block(slots + block * kBlock);
  for (int place = 0; place < live; ++place) {
    const int node = order[place], tile = place / Tiles::kSlots;
    double* const slot = slots + slot_offset(place);
    for (const int field : {kRapidity, kPhi, kWeight, kRank}) {
      slot[field] = untiled[slot_offset(node) + field];
    }
    // Below every distance, and rising from slot to slot so that the first scans stay in cache.
    slot[kKey] = tags.write(-1e280 * (live - place), node);
    nodes[node] = {slot_offset(place), tags.nobody()};
    tiles.include(tile, slot);
    tiles.lower_key(tile, slot[kKey]);
    ++tiles.live(tile);
  }
  rest_cursor(tags);
}

}  // namespace jetsmith::JETSMITH_ISA
