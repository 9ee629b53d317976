#include "kernels/recombine/problem.hpp"

namespace jetsmith::JETSMITH_ISA {

void Problem::begin(int particles, Tags tags) {
  live = next_node = particles;
  tree->merges.resize(live);
  next_merge = tree->merges.data();
  nodes = node_memory_.reserve(tags.nobody() + 1);
  nodes[tags.nobody()].slot = kGone;
}

/// Finds the particles' weights and ranks.
Problem::Columns Problem::prepare(const Momenta& particles, Algorithm algorithm, Tags tags) {
  begin(particles.size, tags);
  const int stride = padded(live) + kLanes;
  double* const memory = column_memory_.reserve(3 * stride);
  const Columns columns{particles.rapidity, particles.phi, memory, memory + stride,
                        memory + 2 * stride};
  for (int i = 0; i < live; i += kLanes) {
    const Doubles weight = weight_of(load(particles.pt + i), algorithm);
    // Subtracting the bits from a constant gives a number that falls as the weight rises.
    const Doubles priority = from_bits(2 * to_bits(broadcast(1.0)) - to_bits(weight));
    store(columns.weight + i, weight);
    store(columns.rank + i, tags.copy(priority, from_bits(lane_numbers<std::uint64_t>() + i)));
  }
  store(columns.rank + live, broadcast(kFar));
  return columns;
}

/// Makes `blocks` blocks, empty beyond the live nodes, and one before them for the resting cursor.
void Problem::make_slots(int blocks, Tags tags) {
  slots = slot_memory_.reserve((blocks + 1) * kBlock) + kBlock;
  empty_block(slots - kBlock);
  for (int block = live / kLanes; block < blocks; ++block) empty_block(slots + block * kBlock);
  rest_cursor(tags);
  cursor[kWeight] = 1e280;  // puts its beam distance beyond every real one
  cursor[kRank] = tags.write(1e-290, tags.nobody());
}

JETSMITH_INLINE double* Problem::fill_slot(int place, const Columns& from, int i, Tags tags) {
  double* const slot = slots + (nodes[tags.read(from.rank[i])].slot = slot_offset(place));
  slot[kRapidity] = from.rapidity[i];
  slot[kPhi] = from.phi[i];
  slot[kWeight] = from.weight[i];
  slot[kRank] = from.rank[i];
  return slot;
}

void Problem::start_in_order(const Momenta& particles, Algorithm algorithm, int blocks, Tags tags) {
  const Columns columns = prepare(particles, algorithm, tags);
  make_slots(blocks, tags);
  const int count = live;
  if (algorithm == Algorithm::cambridge) {  // without weights, the ranks are in order
    for (int i = 0; i < count; ++i) fill_slot(i, columns, i, tags);
    return;
  }
  // At these sizes, counting the lower ranks beats sorting.
  std::uint64_t* const places = place_memory_.reserve(padded(count));
  for (int first = 0; first < count; first += kLanes) {
    const Doubles rank = load(columns.rank + first);
    Bits lower[2] = {};
    for (const double* other = columns.rank; other < columns.rank + count; other += 2) {
      for (int k = 0; k < 2; ++k) lower[k] = other[k] < rank ? lower[k] + 1 : lower[k];
    }
    store(places + first, lower[0] + lower[1]);
  }
  for (int i = 0; i < count; ++i) fill_slot(static_cast<int>(places[i]), columns, i, tags);
}

void Problem::keep_start(Tags tags) {
  kept_slots_.assign(slots, slots + padded(live) / kLanes * kBlock);
  kept_nodes_.assign(nodes, nodes + live);
  kept_nobody_ = tags.nobody();
}

bool Problem::repeat_start(const Momenta& particles, Algorithm algorithm, int blocks, Tags tags) {
  if (particles.size != std::ssize(kept_nodes_) || tags.nobody() != kept_nobody_) return false;
  for (int i = 0; i < particles.size; ++i) {
    const double* const slot = kept_slots_.data() + kept_nodes_[i].slot;
    if (slot[kRapidity] != particles.rapidity[i] || slot[kPhi] != particles.phi[i] ||
        slot[kWeight] != weight_of(particles.pt[i], algorithm)) {
      return false;
    }
  }
  begin(particles.size, tags);
  make_slots(blocks, tags);
  std::ranges::copy(kept_slots_, slots);
  std::ranges::copy(kept_nodes_, nodes);
  return true;
}

void Problem::start_in_tiles(const Momenta& particles, Algorithm algorithm, Tags tags) {
  const Columns columns = prepare(particles, algorithm, tags);
  const std::span<const int> order = tiles.arrange(live, columns.rapidity, columns.phi);
  for (int place = 0; place < live; ++place) {
    // Below every distance, and rising from slot to slot so that the first scans stay in cache.
    columns.key[order[place]] = tags.write(-1e280 * (live - place), order[place]);
    nodes[order[place]].partner = tags.nobody();
  }
  fill_tiles(order, columns, tags);
}

void Problem::retile(Tags tags) {
  double* const memory = column_memory_.reserve(5 * live);
  int count = 0;
  for (int tile = 0; tile < tiles.count(); ++tile) {
    for (int i = 0; i < tiles.live(tile); ++i, ++count) {
      const double* const slot = slots + slot_offset(tile * Tiles::kSlots + i);
      for (int field = 0; field < 5; ++field) memory[field * live + count] = slot[field * kLanes];
    }
  }
  const auto column = [&](int field) { return memory + field / kLanes * live; };
  const Columns columns{column(kRapidity), column(kPhi), column(kWeight), column(kRank),
                        column(kKey)};
  const int seeking = cursor_node;
  fill_tiles(tiles.arrange(live, columns.rapidity, columns.phi), columns, tags);
  if (seeking != tags.nobody()) point_cursor(seeking);
}

void Problem::fill_tiles(std::span<const int> order, const Columns& from, Tags tags) {
  make_slots(tiles.count() * Tiles::kSlots / kLanes, tags);
  emptied_tile = 0;
  for (int place = 0; place < live; ++place) {
    const int tile = place / Tiles::kSlots;
    double* const slot = fill_slot(place, from, order[place], tags);
    slot[kKey] = from.key[order[place]];
    tiles.include(tile, slot);
    tiles.lower_key(tile, slot[kKey]);
    ++tiles.live(tile);
  }
}

}  // namespace jetsmith::JETSMITH_ISA
