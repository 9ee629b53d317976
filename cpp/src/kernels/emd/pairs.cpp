// Spreads the pairs of a comparison over threads, and gathers what the caller wants of them.
#include "kernels/emd/solver.hpp"
#include "parallel.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

using emd::Comparison;
using emd::Pairing;
using transport::Solver;

/// Jet `first` of the first sample and jet `second` of the second.
struct Pair {
  std::size_t first, second;
};

/// Numbers the pairs of a comparison row by row. Within a sample, `second` is below `first`.
class PairOrder {
 public:
  explicit PairOrder(const Comparison& comparison)
      : pairing_(comparison.pairing),
        rows_(comparison.first.size()),
        columns_(comparison.second.size()) {}

  [[nodiscard]] std::size_t count() const {
    if (pairing_ == Pairing::aligned) return rows_;
    return pairing_ == Pairing::between ? rows_ * columns_ : triangle(rows_);
  }

  /// Calls `visit(number, pair)` for the numbers from `begin` up to `end`.
  void for_each(std::size_t begin, std::size_t end, auto visit) const {
    for (Pair pair = at(begin); begin < end; pair = after(pair)) visit(begin++, pair);
  }

 private:
  static std::size_t triangle(std::size_t rows) { return rows * (rows - 1) / 2; }

  [[nodiscard]] Pair at(std::size_t number) const {
    if (pairing_ == Pairing::aligned) return {number, number};
    if (pairing_ == Pairing::between) return {number / columns_, number % columns_};
    auto row = static_cast<std::size_t>(std::sqrt(2.0 * static_cast<double>(number))) + 2;
    while (triangle(row) > number) --row;
    return {row, number - triangle(row)};
  }

  [[nodiscard]] Pair after(Pair pair) const {
    if (pairing_ == Pairing::aligned) return {pair.first + 1, pair.second + 1};
    const std::size_t length = pairing_ == Pairing::between ? columns_ : pair.first;
    return pair.second + 1 < length ? Pair{pair.first, pair.second + 1} : Pair{pair.first + 1, 0};
  }

  Pairing pairing_;
  std::size_t rows_, columns_;
};

transport::Problem problem_of(const Comparison& comparison, Pair pair) {
  return {{comparison.first, pair.first},
          {comparison.second, pair.second},
          comparison.metric,
          comparison.first.periodic};
}

/// About a millisecond's worth: short enough for the threads to finish together.
std::size_t pairs_per_task(const Comparison& comparison) {
  const auto mean_size = [](const emd::Sample& sample) {
    std::size_t particles = 0;
    for (const auto& jet : sample.jets) particles += jet.size;
    return particles / std::max<std::size_t>(sample.size(), 1) + 8;
  };
  return 1 + 200'000 / (mean_size(comparison.first) * mean_size(comparison.second));
}

/// Calls `visit(solver, number, pair)` on all threads, for the pairs from `begin` up to `end`.
void solve_pairs(const Comparison& comparison, std::size_t begin, std::size_t end,
                 const Execution& execution, auto visit) {
  const PairOrder order(comparison);
  const Blocks blocks{end - begin, pairs_per_task(comparison)};
  run_tasks(blocks.count(), execution, [&](Tasks& tasks) {
    Solver solver([&tasks] { tasks.checkpoint(); });
    while (const auto block = tasks.next()) {
      order.for_each(begin + blocks.begin(*block), begin + blocks.end(*block),
                     [&](std::size_t number, Pair pair) { visit(solver, number, pair); });
    }
  });
}

/// The number of edges at or below `x`. Unlike std::upper_bound, it has no branch to mispredict.
std::size_t bin_of(std::span<const double> edges, double x) {
  std::size_t bin = 0;
  for (std::size_t step = std::bit_floor(edges.size()); step > 0; step /= 2) {
    const std::size_t next = std::min(bin + step, edges.size());
    bin = transport::choose(edges[next - 1] <= x, next, bin);
  }
  return bin;
}

/// The bin of the distance. Stops as soon as that is certain.
std::uint32_t find_bin(Solver& solver, const transport::Problem& problem,
                       std::span<const double> edges) {
  std::size_t bin = 0;
  const auto distance = solver.solve(problem, [&](emd::Interval bounds) {
    bin = bin_of(edges, bounds.high);
    return bin == 0 || bounds.low >= edges[bin - 1];
  });
  return static_cast<std::uint32_t>(distance ? bin_of(edges, *distance) : bin);
}

using Neighbour = std::pair<double, std::int64_t>;

/// Fills `heap` with the nearest jets, furthest on top. A pair is left once it is proven further.
void find_nearest(const Comparison& comparison, std::size_t jet, std::size_t count, Solver& solver,
                  Tasks& tasks, std::vector<Neighbour>& heap) {
  heap.clear();
  for (std::size_t other = 0; other < comparison.second.size(); ++other) {
    if (comparison.pairing == Pairing::within && other == jet) continue;
    tasks.checkpoint();
    const auto distance =
        solver.solve(problem_of(comparison, {jet, other}), [&](emd::Interval bounds) {
          return heap.size() == count && bounds.low > heap.front().first;
        });
    if (!distance) continue;
    heap.emplace_back(*distance, other);
    std::ranges::push_heap(heap);
    if (heap.size() > count) {
      std::ranges::pop_heap(heap);
      heap.pop_back();
    }
  }
}

}  // namespace

void emd_distances(const Comparison& comparison, std::span<double> out,
                   const Execution& execution) {
  const std::size_t columns = comparison.second.size();
  const bool mirrored = comparison.pairing == Pairing::within;
  solve_pairs(comparison, 0, PairOrder(comparison).count(), execution,
              [&](Solver& solver, std::size_t number, Pair pair) {
                const double distance = solver.solve(problem_of(comparison, pair));
                out[mirrored ? pair.first * columns + pair.second : number] = distance;
                if (mirrored) out[pair.second * columns + pair.first] = distance;
              });
  for (std::size_t jet = 0; mirrored && jet < columns; ++jet) out[jet * columns + jet] = 0;
}

emd::Histogram emd_histogram(const Comparison& comparison, std::span<const double> edges,
                             const emd::Weights& first, const emd::Weights& second, int groups,
                             const Execution& execution) {
  const std::size_t bins = edges.size() + 1;
  using Sums = std::vector<double>;
  emd::Histogram histogram{Sums(bins), Sums(bins), Sums(groups * bins)};
  const PairOrder order(comparison);
  // The threads find the bins of one band of pairs; then one thread adds the weights in order.
  const Blocks bands{order.count(), std::size_t{1} << 21};
  std::vector<std::uint32_t> found(std::min(bands.items, bands.size));
  for (std::size_t band = 0; band < bands.count(); ++band) {
    const std::size_t begin = bands.begin(band), end = bands.end(band);
    solve_pairs(comparison, begin, end, execution, [&](Solver& solver, std::size_t k, Pair pair) {
      found[k - begin] = find_bin(solver, problem_of(comparison, pair), edges);
    });
    order.for_each(begin, end, [&](std::size_t k, Pair pair) {
      const std::size_t bin = found[k - begin];
      const double weight = first.weight[pair.first] * second.weight[pair.second];
      const std::size_t one = first.group[pair.first], other = second.group[pair.second];
      histogram.sums[bin] += weight;
      histogram.squares[bin] += weight * weight;
      histogram.by_group[one * bins + bin] += weight;
      if (other != one) histogram.by_group[other * bins + bin] += weight;
    });
    if (execution.poll) execution.poll();
  }
  return histogram;
}

emd::Neighbours emd_nearest(const Comparison& comparison, int count, const Execution& execution) {
  const std::size_t jets = comparison.first.size();
  emd::Neighbours found{std::vector<std::int64_t>(jets * count), std::vector<double>(jets * count)};
  run_tasks(jets, execution, [&](Tasks& tasks) {
    Solver solver([&tasks] { tasks.checkpoint(); });
    std::vector<Neighbour> heap;
    while (const auto jet = tasks.next()) {
      find_nearest(comparison, *jet, count, solver, tasks, heap);
      std::ranges::sort_heap(heap);
      for (std::size_t at = *jet * count; const auto& [distance, index] : heap) {
        found.distance[at] = distance;
        found.index[at++] = index;
      }
    }
  });
  return found;
}

emd::Plan emd_plan(const Comparison& comparison, const Execution& execution) {
  emd::Plan plan;
  solve_pairs(comparison, 0, 1, execution, [&](Solver& solver, std::size_t, Pair pair) {
    plan = solver.plan(problem_of(comparison, pair));
  });
  return plan;
}

}  // namespace jetsmith::JETSMITH_ISA
