// The exact distance of one pair: a quick stage finds a tree, and an exact one proves or mends it.
#pragma once

#include <functional>
#include <optional>

#include "kernels/emd/simplex.hpp"
#include "kernels/emd/sinkhorn.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

/// One for each thread. Its memory only grows, so a pair allocates nothing unless it is the
/// largest.
class Solver {
 public:
  /// `checkpoint` is called now and then during a large problem, and may throw to abandon it.
  explicit Solver(std::function<void()> checkpoint) : checkpoint_(std::move(checkpoint)) {}

  double solve(const Problem& problem) { return *solve(problem, nullptr); }

  /// Returns nothing as soon as `suffices` accepts an interval that surely holds the distance.
  template <class Suffices>
  std::optional<double> solve(const Problem& problem, Suffices suffices) {
    if (problem.rows.size == 0) return problem.deficit;
    if (run_quick_stage(problem, suffices)) return std::nullopt;
    return run_exact_stage(problem);
  }

  /// Solves the problem and lists its flows.
  emd::Plan plan(const Problem& problem);

 private:
  /// Returns whether `suffices` ended it.
  template <class Suffices>
  bool run_quick_stage(const Problem& problem, Suffices suffices) {
    start(problem);
    // This stage has no proof against cycling, so it has a budget instead.
    for (int sweeps = 20 + quick_.grid.edges(); sweeps > 0; --sweeps) {
      quick_.price();
      if constexpr (!std::is_null_pointer_v<Suffices>) {
        const auto [low, high] = quick_.bounds();
        if (suffices(emd::Interval{problem.distance(low), problem.distance(high)})) return true;
      }
      if (!quick_.improve()) break;
      pause_if_large();
    }
    return false;
  }

  void start(const Problem& problem);
  double run_exact_stage(Problem problem);
  void optimize(const Problem& problem);
  void measure_edges(const Problem& problem);
  bool is_optimal(const Problem& problem);
  bool can_gain(const Problem& problem, int column) const;
  void restart_exactly();
  void pause_if_large() {
    if (quick_.grid.columns * quick_.grid.rows > 100'000) checkpoint_();
  }

  std::function<void()> checkpoint_;
  Sinkhorn sinkhorn_;
  Greedy<std::uint32_t> quick_greedy_;
  Simplex<std::uint32_t> quick_;
  Greedy<std::uint64_t> exact_greedy_;
  Simplex<std::uint64_t> exact_;
  Buffer<double> edge_costs_;
  Buffer<std::uint64_t> exact_edge_costs_;
  Buffer<std::uint32_t> screen_;
  Buffer<float> surcharges_;
};

}  // namespace jetsmith::JETSMITH_ISA::transport
