#include "kernels/recombine/recombiner.hpp"

#include <numeric>

#include "kernels/recombine/problem.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr int kBatch = Recombiner::kBatch;
constexpr int kBatchInTiles = std::max(kLanes, 4);  // eight events overflow a 512 kB cache
constexpr int kLeastForTiles = 96 + 24 * kLanes;    // about where tiles start to pay
constexpr double kMostRapidity = 30.0;              // beyond it, rounding outgrows our error bounds

/// Up to kBatch values, put into their lanes in registers: a vector load would have to wait for
/// scalar stores to reach the cache.
struct Lanes {
  Doubles vectors[kBatch / kLanes] = {};

  JETSMITH_INLINE void set(int i, Doubles everywhere) {
    Doubles& vector = vectors[kLanes < kBatch ? i / kLanes : 0];
    vector = lane_numbers<double>() == static_cast<double>(i % kLanes) ? everywhere : vector;
  }
  [[nodiscard]] JETSMITH_INLINE Doubles from(int first) const {
    return vectors[kLanes < kBatch ? first / kLanes : 0];
  }
};

/// Clusters a batch of problems in step. Each round scans one node of each problem, takes its
/// least key, and merges if that key still holds. Branches that are coin tosses become lists.
template <class Measure, bool Tiled>
class Rounds {
 public:
  Rounds(std::span<Problem> problems, const Recombination& recombination, Tags tags)
      : problems_(problems.data()), recombination_(recombination), tags_(tags) {
    running_ = (1u << problems.size()) - 1;
    std::ranges::fill(guard_, -kFar);
    for (Problem& problem : problems) {
      most_live_ = std::max(most_live_, problem.live);
      problem.heirs.resize(in_place() ? problem.live : 0);
      std::iota(problem.heirs.begin(), problem.heirs.end(), 0);
    }
  }

  /// Returns a bit for each problem in which rounding could have decided a merge.
  unsigned run() {
    while ((running_ &= ~in_doubt_) != 0) {
      Tiled ? scan_tiles() : scan_all_slots();
      for (int first = 0; first < kBatch; first += kLanes) judge(first);
      in_place() ? take_least_keys<true>() : take_least_keys<false>();
      send_to_beam();
      recombination_.scheme == Scheme::energy ? merge_momenta() : merge_on_winners();
    }
    return in_doubt_;
  }

 private:
  template <class Step>
  JETSMITH_INLINE static void for_each(unsigned problems, Step step) {
    for (; problems != 0; problems &= problems - 1) step(std::countr_zero(problems));
  }

  /// Whether a winner keeps its slot, rank and tag, so that the keys which point to it still hold.
  [[nodiscard]] bool in_place() const {
    return !Tiled && recombination_.scheme == Scheme::winner_take_all;
  }

  void give_up(int p) { in_doubt_ |= 1u << p; }

  /// Calls `scan(p, seeker)` for each cursor, and notes their weights and ranks. New nodes come
  /// last, so that the other scans run while their positions are still being computed.
  template <class ScanFrom>
  JETSMITH_INLINE void for_each_seeker(ScanFrom scan) {
    Lanes weights, ranks;
    const unsigned order = (running_ & ~merging_) | (running_ & merging_) << kBatch;
    for_each(order, [&](unsigned bit) __attribute__((always_inline)) {
      const int p = bit % kBatch;
      const Seeker<Measure> seeker(problems_[p].cursor, radius_squared_);
      weights.set(p, seeker.weight);
      ranks.set(p, seeker.rank);
      scan(p, seeker);
    });
    weights_ = weights;
    ranks_ = ranks;
  }

  [[gnu::noinline]] void scan_all_slots() {
    const Tags tags = tags_;
    const int span = padded(most_live_) / kLanes * kBlock;
    for_each_seeker([&](int p, const Seeker<Measure>& seeker) __attribute__((always_inline)) {
      const double* const slots = problems_[p].slots;
      Scan scan;
      for (const double* block = slots; block != slots + span; block += kBlock) {
        scan.nearest.offer(seeker.distances(block, tags));
        scan.least_key = min(scan.least_key, load(block + kKey));
      }
      scans_[p] = scan;
    });
  }

  /// A cursor's own tile bounds its least distance; the tiles within that bound follow.
  [[gnu::noinline]] void scan_tiles() {
    const Tags tags = tags_;
    unsigned seeking = 0;
    for_each_seeker([&](int p, const Seeker<Measure>& seeker) __attribute__((always_inline)) {
      Problem& problem = problems_[p];
      problem.keep_tiles_full(tags);
      Nearest nearest;
      problem.tiles.refresh(problem.emptied_tile, problem.slots);
      if (problem.cursor_node != tags.nobody()) {
        seeking |= 1u << p;
        problem.tiles.refresh(tile_of(problem), problem.slots);
        Tiles::visit(problem.slots, tile_of(problem), seeker, tags, nearest);
      }
      scans_[p].nearest = nearest;
      reach_[p] = tags.clear_of(
          std::min(seeker.weight[0] * radius_squared_, reduce_min(nearest.best)), seeker.weight[0]);
    });
    for_each(seeking, [&](int p) {
      Problem& problem = problems_[p];
      const Seeker<Measure> seeker(problem.cursor, radius_squared_);
      Nearest nearest = scans_[p].nearest;
      problem.tiles.visit_others(problem.slots, tile_of(problem), seeker, reach_[p], tags, nearest);
      scans_[p].nearest = nearest;
    });
    for_each(running_, [&](int p) { scans_[p].least_key = problems_[p].tiles.least_keys(); });
  }

  /// Turns the scans of kLanes problems into their cursors' keys and their least keys.
  JETSMITH_INLINE void judge(int first) {
    if (running_ >> first == 0) return;
    Scan scan = combine(scans_ + first);
    const Doubles weight = weights_.from(first), rank = ranks_.from(first);
    scan.nearest.offer(tags_.copy(weight * radius_squared_, rank));
    const Doubles key = tags_.copy(scan.nearest.best, rank);
    store(key_ + first, key);
    store(partner_ + first, Problem::partner_of(scan.nearest, weight, tags_));
    store(least_ + first, min(key, scan.least_key));

    // The last step stands only if every key that it passed over was clearly larger. Two jets
    // may go to the beam in either order, though, and equal pT is common in real files.
    const unsigned close = lane_bits(scan.least_key <= load(guard_ + first)) << first;
    store(guard_ + first, broadcast(-kFar));
    for_each(close & running_, [&](int p) {
      const int rival = tags_.read(scan.least_key[p - first]);
      const Problem& problem = problems_[p];
      const bool both_to_beam =
          problem.cursor_node == tags_.nobody() && problem.nodes[rival].partner == rival;
      if (!both_to_beam) give_up(p);
    });
  }

  /// Moves each cursor to the owner of the least key. If its partner is gone, it scans again.
  template <bool InPlace>
  JETSMITH_INLINE void take_least_keys() {
    const Tags tags = tags_;
    unsigned holding = 0, to_beam = 0, stuck = 0;
    int most_live = 0;
    for_each(running_, [&](int p) {
      Problem& problem = problems_[p];
      problem.cursor[kKey] = key_[p];
      const int owner = tags.read(least_[p]);
      int found = tags.read(partner_[p]);
      if constexpr (InPlace) {
        // The distance to a lighter node grows when that wins a merge, so it holds only while
        // fresh.
        const bool lighter =
            problem.slots[problem.nodes[found].slot + kWeight] < problem.cursor[kWeight];
        found |= tags.nobody() & -int{lighter & (owner != problem.cursor_node)};
      }
      problem.nodes[problem.cursor_node].partner = found;
      const int partner = problem.nodes[owner].partner;
      // Both nodes' momenta are about to be added; the tree does not stay in the first cache.
      __builtin_prefetch(&(*problem.tree)[owner]);
      __builtin_prefetch(&(*problem.tree)[std::min(partner, problem.next_node)]);
      if constexpr (Tiled) {
        if (problem.cursor_node != tags.nobody())
          problem.tiles.lower_key(tile_of(problem), key_[p]);
      }
      holding |= unsigned{problem.nodes[partner].slot != Problem::kGone} << p;
      to_beam |= unsigned{partner == owner} << p;
      stuck |= unsigned{owner == problem.cursor_node} << p;
      problem.point_cursor(owner);
      most_live = std::max(most_live, problem.live);
    });
    // In a loop of its own: loads may have to wait until the addresses of earlier stores are known.
    for_each(running_, [&](int p) { problems_[p].cursor[kKey] = kFar; });
    // A fresh scan that names nobody, and yet comes first, has found a tie that matters.
    for_each(stuck & ~holding, [&](int p) { give_up(p); });
    merging_ = holding & ~to_beam;
    leaving_ = to_beam;
    most_live_ = most_live;
  }

  JETSMITH_INLINE void send_to_beam() {
    for_each(leaving_, [&](int p) {
      Problem& problem = problems_[p];
      guard_[p] = tags_.clear_of(least_[p], problem.cursor[kWeight]);
      const int node = problem.cursor_node;
      problem.tree->roots.push_back(in_place() ? problem.heirs[node] : node);
      problem.template remove<Tiled>(node, tags_);
      problem.rest_cursor(tags_);
      if (problem.live == 0) running_ &= ~(1u << p);
    });
  }

  /// The cursor and its partner, whose own key must be clearly larger than their distance.
  JETSMITH_INLINE Merge take_pair(int p) {
    Problem& problem = problems_[p];
    const int owner = problem.cursor_node, partner = problem.nodes[owner].partner;
    guard_[p] = tags_.clear_of(least_[p], problem.cursor[kWeight]);
    double& partner_key = problem.slots[problem.nodes[partner].slot + kKey];
    in_doubt_ |= unsigned{partner_key <= guard_[p]} << p;
    if constexpr (Tiled) partner_key = kFar;
    return {owner, partner};
  }

  /// Replaces the cursor and its partner by a new node, which has no position yet.
  JETSMITH_INLINE void join(Problem& problem, Merge merge) {
    // The sum lies nearer the harder node, so that its tile grows less.
    const int heir = Tiled ? problem.tree->harder(merge) : merge.first;
    const int node = problem.next_node++;
    *problem.next_merge++ = merge;
    problem.template remove<Tiled>(merge.first + merge.second - heir, tags_);
    problem.nodes[node].slot = std::exchange(problem.nodes[heir].slot, Problem::kGone);
    problem.point_cursor(node);
    // A store that misses the cache would hold up the vector loads behind it.
    __builtin_prefetch(&(*problem.tree)[node + 1], 1);
    problem.cursor[kRank] = tags_.write(kMergedRank, node);
  }

  /// Removes the loser, and lets the winner stand for the new node.
  JETSMITH_INLINE void join_in_place(Problem& problem, int winner, int loser) {
    *problem.next_merge++ = {problem.heirs[winner], problem.heirs[loser]};
    problem.heirs[winner] = problem.next_node++;
    problem.template remove<false>(loser, tags_);
    problem.point_cursor(winner);
    problem.cursor[kKey] = kFar;
  }

  /// Gives the cursor's slot the position of the newest node.
  JETSMITH_INLINE void settle(Problem& problem, double weight) {
    const Tree::Node& node = (*problem.tree)[problem.next_node - 1];
    problem.cursor[kRapidity] = node.rapidity;
    problem.cursor[kPhi] = node.phi;
    problem.cursor[kWeight] = weight;
    if constexpr (Tiled) problem.tiles.include(tile_of(problem), problem.cursor);
  }

  [[gnu::noinline]] void merge_on_winners() {
    Merge pairs[kBatch];  // the winner first
    double weights[kBatch];
    for_each(merging_, [&](int p) {
      const auto [owner, partner] = take_pair(p);
      Problem& problem = problems_[p];
      Tree& tree = *problem.tree;
      const Merge merge =
          Tiled ? Merge{owner, partner} : Merge{problem.heirs[owner], problem.heirs[partner]};
      const int harder = tree.harder(merge), shift = (harder == merge.first) * (owner - partner);
      pairs[p] = {partner + shift, owner - shift};
      const double excess = tree[merge.first].pt - tree[merge.second].pt;
      tree.place_on_winner(problem.next_node, merge, harder);
      const double pt = tree[problem.next_node].pt;
      if (std::abs(excess) < kRelativeError * pt) give_up(p);
      weights[p] = weight_of(pt, recombination_.algorithm);
    });
    for_each(merging_, [&](int p) {
      Problem& problem = problems_[p];
      if constexpr (Tiled) {
        join(problem, pairs[p]);
        settle(problem, weights[p]);
      } else {
        join_in_place(problem, pairs[p].first, pairs[p].second);
        problem.cursor[kWeight] = weights[p];
      }
    });
  }

  /// The logarithms and arctangents of all the batch's new nodes share one vector, and the slots
  /// are rearranged while those are being computed.
  [[gnu::noinline]] void merge_momenta() {
    int count = 0;
    int merged[kBatch];
    Merge pairs[kBatch];
    Lanes px, py, pz, energy, origin;
    for_each(merging_, [&](int p) {
      Tree& tree = *problems_[p].tree;
      pairs[count] = take_pair(p);
      const FourMomentum sum = tree.add_momenta(problems_[p].next_node, pairs[count]);
      px.set(count, broadcast(sum.px));
      py.set(count, broadcast(sum.py));
      pz.set(count, broadcast(sum.pz));
      energy.set(count, broadcast(sum.energy));
      origin.set(count, broadcast(tree.phi_origin));
      merged[count++] = p;
    });
    for (int first = 0; first < count; first += kLanes) {
      const Positions at = positions_of(px.from(first), py.from(first), pz.from(first),
                                        energy.from(first), origin.from(first));
      const Doubles pt = sqrt(at.pt_squared), weight = weight_of(pt, recombination_.algorithm);
      // Momenta that cancel leave no direction to speak of.
      const unsigned lost = ~lane_bits((abs(at.rapidity) < kMostRapidity) & (pt > 1e-125));
      for (int lane = 0; lane < std::min(kLanes, count - first); ++lane) {
        Problem& problem = problems_[merged[first + lane]];
        join(problem, pairs[first + lane]);
        problem.tree->place(problem.cursor_node, pt[lane], at.rapidity[lane], at.phi[lane]);
        settle(problem, weight[lane]);
        if (lost >> lane & 1) give_up(merged[first + lane]);
      }
    }
  }

  static int tile_of(const Problem& problem) {
    return static_cast<int>(problem.cursor - problem.slots) / Tiles::kSpan;
  }

  // One entry per problem.
  Scan scans_[kBatch];
  Lanes weights_, ranks_;  // of the cursor
  double reach_[kBatch];
  alignas(64) double key_[kBatch], partner_[kBatch];  // what the cursor found
  alignas(64) double least_[kBatch];                  // the least of all keys
  alignas(64) double guard_[kBatch];  // after a step: what the other keys must exceed

  Problem* problems_;
  Recombination recombination_;
  double radius_squared_ = recombination_.radius * recombination_.radius;
  Tags tags_;
  int most_live_ = 0;  // one trip count for all scans, which the processor can predict
  unsigned running_, merging_ = 0, leaving_ = 0, in_doubt_ = 0;  // one bit per problem
};

struct Job {
  const Momenta* particles;
  Tree* tree;
};

template <class Measure>
void start_without_tiles(Problem& problem, const Momenta& particles,
                         const Recombination& recombination, int blocks, Tags tags) {
  constexpr bool repeats = Measure::kWeighted && !Measure::kLimited;  // the kt trees of whole jets
  if (repeats && problem.repeat_start(particles, recombination.algorithm, blocks, tags)) return;
  problem.start_in_order(particles, recombination.algorithm, blocks, tags);
  problem.find_first_keys<Measure>(recombination.radius * recombination.radius, tags);
  if (repeats) problem.keep_start(tags);
}

template <class Measure, bool Tiled>
void run_jobs(std::span<const Job> jobs, const Recombination& recombination, Problem* problems) {
  const int largest = std::ranges::max(jobs, {}, [](const Job& job) {
                        return job.particles->size;
                      }).particles->size;
  const Tags tags(2 * largest);
  for (std::size_t p = 0; p < jobs.size(); ++p) {
    const auto [particles, tree] = jobs[p];
    tree->plant(*particles);
    problems[p].tree = tree;
    if constexpr (Tiled) {
      problems[p].start_in_tiles(*particles, recombination.algorithm, tags);
    } else {
      start_without_tiles<Measure>(problems[p], *particles, recombination, padded(largest) / kLanes,
                                   tags);
    }
  }
  const unsigned in_doubt =
      Rounds<Measure, Tiled>({problems, jobs.size()}, recombination, tags).run();
  for (std::size_t p = 0; p < jobs.size(); ++p) {
    const auto [particles, tree] = jobs[p];
    tree->merges.resize(problems[p].next_node - tree->leaves);
    if (in_doubt >> p & 1) tree->grow_with_fastjet(*particles, recombination);
  }
}

}  // namespace

Recombiner::Recombiner() : problems_(kBatch) {}
Recombiner::~Recombiner() = default;

void Recombiner::run(std::span<const Momenta> lists, const Recombination& recombination,
                     std::span<Tree> trees) {
  std::array<Job, kBatch> jobs;
  std::size_t count = 0;
  bool wraps = false;
  // Winners can stay in place only if their distances never shrink; tiles do not ask for that.
  bool large = recombination.scheme == Scheme::winner_take_all &&
               recombination.algorithm == Algorithm::antikt;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (lists[i].size == 0) {
      trees[i].plant(lists[i]);
    } else if (lists[i].most_abs_rapidity > kMostRapidity) {
      trees[i].grow_with_fastjet(lists[i], recombination);
    } else {
      jobs[count++] = {&lists[i], &trees[i]};
      wraps |= lists[i].wraps;
      large |= lists[i].size >= kLeastForTiles;
    }
  }
  if (count == 0) return;
  // The general measure serves everything; the others leave out what jets do not need.
  using General = Measure<true, true, true>;
  const bool by_angle = recombination.algorithm == Algorithm::cambridge;
  const bool whole = recombination.radius == kWholeJetRadius;
  const auto run = large      ? run_jobs<General, true>
                   : wraps    ? run_jobs<General, false>
                   : by_angle ? run_jobs<Measure<false, false, false>, false>
                   : whole    ? run_jobs<Measure<true, false, false>, false>
                              : run_jobs<Measure<true, false, true>, false>;
  const std::size_t step = large ? kBatchInTiles : kBatch;
  for (std::size_t first = 0; first < count; first += step) {
    run({jobs.data() + first, std::min(step, count - first)}, recombination, problems_.data());
  }
}

}  // namespace jetsmith::JETSMITH_ISA
