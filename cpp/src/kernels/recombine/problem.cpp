#include "kernels/recombine/problem.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Finds the particles' weights and ranks, and makes `blocks` blocks of empty slots.
void Problem::prepare(const Momenta& particles, Algorithm algorithm, int blocks, Tags tags) {
  live = next_node = particles.size;
  tree->merges.resize(live);
  next_merge = tree->merges.data();
  nodes = node_memory_.reserve(tags.nobody() + 1);
  nodes[tags.nobody()].slot = kGone;

  weights_ = particle_memory_.reserve(2 * padded(live) + kLanes);
  ranks_ = weights_ + padded(live);
  for (int i = 0; i < live; i += kLanes) {
    const Doubles weight = weight_of(load(particles.pt + i), algorithm);
    // Subtracting the bits from a constant gives a number that falls as the weight rises.
    const Doubles priority = from_bits(2 * to_bits(broadcast(1.0)) - to_bits(weight));
    store(weights_ + i, weight);
    store(ranks_ + i, tags.copy(priority, from_bits(lane_numbers<std::uint64_t>() + i)));
  }

  // One more block, before the first, holds the resting cursor.
  slots = slot_memory_.reserve((blocks + 1) * kBlock) + kBlock;
  empty_block(slots - kBlock);
  for (int block = live / kLanes; block < blocks; ++block) empty_block(slots + block * kBlock);
  rest_cursor(tags);
  cursor[kWeight] = 1e280;  // puts its beam distance beyond every real one
  cursor[kRank] = tags.write(1e-290, tags.nobody());
}

JETSMITH_INLINE double* Problem::fill_slot(int place, const Momenta& particles, int particle) {
  double* const slot = slots + (nodes[particle].slot = slot_offset(place));
  slot[kRapidity] = particles.rapidity[particle];
  slot[kPhi] = particles.phi[particle];
  slot[kWeight] = weights_[particle];
  slot[kRank] = ranks_[particle];
  return slot;
}

void Problem::start_in_order(const Momenta& particles, Algorithm algorithm, int blocks, Tags tags) {
  prepare(particles, algorithm, blocks, tags);
  const int count = live;
  if (algorithm == Algorithm::cambridge) {  // without weights, the ranks are in order
    for (int i = 0; i < count; ++i) fill_slot(i, particles, i);
    return;
  }
  // At these sizes, counting the lower ranks beats sorting.
  std::uint64_t* const places = place_memory_.reserve(padded(count));
  store(ranks_ + count, broadcast(kFar));
  for (int first = 0; first < count; first += kLanes) {
    const Doubles rank = load(ranks_ + first);
    Bits lower[2] = {};
    for (const double* other = ranks_; other < ranks_ + count; other += 2) {
      for (int k = 0; k < 2; ++k) lower[k] = other[k] < rank ? lower[k] + 1 : lower[k];
    }
    store(places + first, lower[0] + lower[1]);
  }
  for (int i = 0; i < count; ++i) fill_slot(static_cast<int>(places[i]), particles, i);
}

void Problem::start_in_tiles(const Momenta& particles, Algorithm algorithm, Tags tags) {
  const int tile_count = (particles.size + Tiles::kSlots - 1) / Tiles::kSlots;
  prepare(particles, algorithm, tile_count * Tiles::kSlots / kLanes, tags);
  emptied_tile = 0;
  const std::span<const int> order = tiles.arrange(particles);
  for (int place = 0; place < live; ++place) {
    const int node = order[place], tile = place / Tiles::kSlots;
    double* const slot = fill_slot(place, particles, node);
    // Below every distance, and rising from slot to slot so that the first scans stay in cache.
    slot[kKey] = tags.write(-1e280 * (live - place), node);
    nodes[node].partner = tags.nobody();
    tiles.include(tile, slot);
    tiles.lower_key(tile, slot[kKey]);
    ++tiles.live(tile);
  }
}

}  // namespace jetsmith::JETSMITH_ISA
