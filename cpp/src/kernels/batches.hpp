// The loops over lists that all kernels share: threads, loading, and batches of like size.
#pragma once

#include <memory>
#include <numeric>

#include "kernels/recombine/recombiner.hpp"
#include "parallel.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Tasks of about 20,000 particles: enough lists to sort by size, few enough to stay in cache.
inline Blocks blocks_of(const ParticleLists& lists) {
  const std::size_t particles = lists.size() ? lists.offsets.back() - lists.offsets.front() : 0;
  const std::size_t per_task = 20'000 * lists.size() / std::max<std::size_t>(particles, 1);
  return {lists.size(), std::clamp<std::size_t>(std::bit_ceil(per_task), 2, 256)};
}

/// Calls `visit(scratch, list, particles)` for every list, with one `Scratch` per thread.
template <class Scratch = std::monostate, class Visit>
void for_each_list(const ParticleLists& lists, const Execution& execution, Visit visit) {
  const Blocks blocks = blocks_of(lists);
  run_tasks(blocks.count(), execution, [&](Tasks& tasks) {
    Momenta particles;
    Scratch scratch;
    while (const auto block = tasks.next()) {
      for (std::size_t list = blocks.begin(*block); list < blocks.end(*block); ++list) {
        particles.load(lists, list);
        visit(scratch, list, particles);
      }
    }
  });
}

/// A few lists of like size, loaded and located, and their trees on request.
class Batch {
 public:
  static constexpr int kMost = Recombiner::kBatch;

  /// Loads the first of the `waiting` lists, and starts fetching the one after them.
  void load(const ParticleLists& lists, std::span<const std::size_t> waiting) {
    numbers_ = waiting.first(std::min<std::size_t>(waiting.size(), kMost));
    grown_ = 0;
    for (int i = 0; i < size(); ++i) {
      if (i + 1 < std::ssize(waiting)) prefetch(lists, waiting[i + 1]);
      particles_[i].load(lists, waiting[i]);
      particles_[i].locate();
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(numbers_.size()); }
  [[nodiscard]] std::size_t list(int i) const { return numbers_[i]; }
  [[nodiscard]] const Momenta& particles(int i) const { return particles_[i]; }

  /// The first request for a recombination grows it for the whole batch.
  const Tree& tree(int i, const Recombination& recombination) {
    for (std::size_t k = 0; k < grown_; ++k) {
      if (forests_[k]->recombination == recombination) return forests_[k]->trees[i];
    }
    if (grown_ == forests_.size()) forests_.push_back(std::make_unique<Forest>());
    Forest& forest = *forests_[grown_++];
    forest.recombination = recombination;
    recombiner_.run(std::span(particles_).first(size()), recombination, forest.trees);
    return forest.trees[i];
  }

 private:
  struct Forest {
    Recombination recombination;
    std::array<Tree, kMost> trees;
  };

  std::span<const std::size_t> numbers_;
  std::array<Momenta, kMost> particles_;
  std::vector<std::unique_ptr<Forest>> forests_;
  std::size_t grown_ = 0;
  Recombiner recombiner_;
};

/// Calls `visit(scratch, batch, i)` for every list, as member i of a batch, in no fixed order.
template <class Scratch = std::monostate, class Visit>
void for_each_in_batches(const ParticleLists& lists, const Execution& execution, Visit visit) {
  const Blocks blocks = blocks_of(lists);
  run_tasks(blocks.count(), execution, [&](Tasks& tasks) {
    Batch batch;
    Scratch scratch;
    std::vector<std::size_t> order;
    while (const auto block = tasks.next()) {
      order.resize(blocks.end(*block) - blocks.begin(*block));
      std::iota(order.begin(), order.end(), blocks.begin(*block));
      std::ranges::sort(order, {}, [&](std::size_t list) { return lists.length(list); });
      for (std::size_t first = 0; first < order.size(); first += Batch::kMost) {
        batch.load(lists, std::span(order).subspan(first));
        for (int i = 0; i < batch.size(); ++i) visit(scratch, batch, i);
      }
    }
  });
}

/// Collects what each list yields, in any order and from any thread, and gives it back in order.
/// `Part` holds the yield of one task; `size()` counts its items.
template <class Part>
class Harvest {
 public:
  explicit Harvest(const ParticleLists& lists)
      : blocks_(blocks_of(lists)), parts_(blocks_.count()), ranges_(lists.size()) {}

  /// Calls `fill(part)`; whatever that appends belongs to `list`.
  template <class Fill>
  void add(std::size_t list, Fill fill) {
    Part& part = parts_[list / blocks_.size];
    const std::size_t begin = part.size();
    fill(part);
    ranges_[list] = {begin, part.size()};
  }

  /// Calls `take(part, begin, end)` list by list, and returns the offsets of the lists.
  template <class Take>
  std::vector<std::int64_t> drain(Take take) {
    std::vector<std::int64_t> offsets{0};
    offsets.reserve(ranges_.size() + 1);
    for (std::size_t block = 0; block < parts_.size(); ++block) {
      const Part part = std::move(parts_[block]);
      for (std::size_t list = blocks_.begin(block); list < blocks_.end(block); ++list) {
        const auto [begin, end] = ranges_[list];
        take(part, begin, end);
        offsets.push_back(offsets.back() + static_cast<std::int64_t>(end - begin));
      }
    }
    return offsets;
  }

  [[nodiscard]] std::span<const Part> parts() const { return parts_; }

 private:
  Blocks blocks_;
  std::vector<Part> parts_;
  std::vector<std::pair<std::size_t, std::size_t>> ranges_;
};

/// Moves harvested jets into `jets`, and returns the offsets of the lists that they came from.
inline std::vector<std::int64_t> drain_into(Jets& jets, Harvest<Jets>& harvest) {
  std::size_t rows = 0;
  for (const Jets& part : harvest.parts()) rows += part.rows.size();
  jets.rows.reserve(rows);
  return harvest.drain(
      [&](const Jets& part, std::size_t begin, std::size_t end) { jets.append(part, begin, end); });
}

}  // namespace jetsmith::JETSMITH_ISA
