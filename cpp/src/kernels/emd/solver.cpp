#include "kernels/emd/solver.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

void Solver::start(const Problem& problem) {
  QuickGrid& grid = quick_.grid;
  grid.set_weights(problem);
  grid.set_costs(problem);
  quick_.tree.plant(grid, quick_greedy_.ship(grid, sinkhorn_.surcharges(grid, problem.beta)));
  quick_.rank_columns();
}

double Solver::run_exact_stage(Problem problem) {
  const Tree<std::uint64_t>& tree = exact_.tree;
  for (;;) {
    optimize(problem);
    double mean_cost = 0, dearest = 0;
    for (int e = 0; e < tree.edges; ++e) {
      const double share = exact_.grid.share(tree.flow[e]), cost = edge_costs_.data()[e];
      mean_cost += share * cost;
      dearest = std::max(dearest, share > 0 ? cost : 0.0);
    }
    const double distance = problem.distance(mean_cost);
    // No better plan can use an edge dearer than all these together. If that leaves most of the
    // grid unused, as with a large β or nearly equal jets, solve again on a finer one.
    const double cap = dearest * (tree.edges + 1);
    if (cap == 0 || cap > 1.0 / 64 || !problem.cap_costs(cap)) return distance;
    run_quick_stage(problem, nullptr);
  }
}

/// Turns the quick tree into one that is optimal on the exact grid.
void Solver::optimize(const Problem& problem) {
  ExactGrid& grid = exact_.grid;
  Tree<std::uint64_t>& tree = exact_.tree;
  grid.set_weights(problem);
  tree.copy_shape(grid, quick_.tree, quick_.grid);
  measure_edges(problem);
  const bool feasible = tree.settle(grid, exact_edge_costs_.data());
  if (feasible && is_optimal(problem)) return;
  grid.set_costs(problem);
  if (!feasible) restart_exactly();
  exact_.rank_columns();
  // Every pivot moves a positive flow at a positive gain, so no tree can come twice.
  do {
    pause_if_large();
    exact_.price();
  } while (exact_.improve());
  measure_edges(problem);
}

/// The cost of each edge of the exact tree, in float64 and on the exact grid.
void Solver::measure_edges(const Problem& problem) {
  const Tree<std::uint64_t>& tree = exact_.tree;
  const Jet &rows = problem.rows, &columns = problem.columns;
  const int count = padded(tree.edges);
  double* costs = edge_costs_.reserve(2 * count);
  double *rapidity_gap = costs, *phi_gap = costs + count;
  std::uint64_t* exact = exact_edge_costs_.reserve(count);
  const std::uint64_t real_rows = rows.size;
  for (int e = 0; e < count; ++e) {
    const std::uint64_t i = tree.row[e], j = tree.column[e];
    rapidity_gap[e] = i < real_rows ? columns.rapidities[j] - rows.rapidities[i] : 0.0;
    phi_gap[e] = i < real_rows ? columns.phis[j] - rows.phis[i] : 0.0;
  }
  for (int e = 0; e < count; e += kLanes) {
    store(costs + e, problem.cost(load(rapidity_gap + e), load(phi_gap + e)));
    store(exact + e, exact_costs(load(costs + e)));
  }
}

/// Whether no edge gains under the exact potentials. A sweep of the quick costs clears most
/// columns; those with an edge too close to call are checked exactly. Spoils the quick costs.
bool Solver::is_optimal(const Problem& problem) {
  QuickGrid& grid = quick_.grid;
  const Tree<std::uint64_t>& tree = exact_.tree;
  const std::uint64_t* row_potential = tree.potential + exact_.grid.stride;
  constexpr std::int64_t range = QuickGrid::kCostRange;
  const auto coarse = [origin = row_potential[0]](std::uint64_t potential) {
    return static_cast<std::int64_t>(potential - origin) >>
           std::countr_zero(ExactGrid::kCostRange / range);
  };
  std::uint32_t* least = screen_.reserve(grid.stride + grid.nodes());
  std::uint32_t *cheapest = least + grid.stride, *offset = cheapest + grid.stride;
  std::int64_t largest = 0;
  for (int i = 0, rows = grid.rows; i < rows; ++i) {
    largest = std::max(largest, std::abs(coarse(row_potential[i])));
    offset[i] = coarse(row_potential[i]) & ~grid.index_mask;
  }
  if (largest > range + 1) return false;  // optimal rows differ by at most the largest cost
  for (int e = 0; e < tree.edges; ++e) grid.forbid(tree.row[e], tree.column[e]);
  sweep(grid, offset, grid.rows, [](int row) { return row; }, least, cheapest);
  for (int j = 0; j < grid.columns; ++j) {
    // Quick costs and offsets are rounded down, so only float32's error can hide a gain.
    const std::int64_t slack = static_cast<std::int32_t>(least[j]) - coarse(tree.potential[j]);
    if (slack <= QuickGrid::kFloatError + 2 && can_gain(problem, j)) return false;
  }
  return true;
}

bool Solver::can_gain(const Problem& problem, int column) const {
  const Jet &rows = problem.rows, &columns = problem.columns;
  const std::uint64_t* row_potential = exact_.tree.potential + exact_.grid.stride;
  const std::uint64_t potential = exact_.tree.potential[column];
  Vec<std::int64_t> slack{};
  for (int i = 0; i < rows.size; i += kLanes) {
    const Bits costs =
        exact_costs(problem.cost(columns.rapidities[column] - load(rows.rapidities + i),
                                 columns.phis[column] - load(rows.phis + i)));
    const auto real = lane_numbers<std::int64_t>() < rows.size - i;
    slack = real ? min(slack, as_signed(costs + load(row_potential + i) - potential)) : slack;
  }
  return reduce_min(slack) < 0 ||
         (problem.deficit > 0 &&
          static_cast<std::int64_t>(row_potential[rows.size] - potential) < 0);
}

/// A new, feasible tree, guided by the potentials of the one that was not.
void Solver::restart_exactly() {
  const ExactGrid& grid = exact_.grid;
  const std::uint64_t* potential = exact_.tree.potential;
  float* surcharges = surcharges_.reserve(grid.nodes());
  for (int k = 0; k < grid.nodes(); ++k) {
    const std::uint64_t difference =
        k < grid.stride ? potential[0] - potential[k] : potential[k] - potential[grid.stride];
    const float share = static_cast<float>(static_cast<std::int64_t>(difference)) / grid.kCostRange;
    surcharges[k] = std::clamp(0.5f + share, 0.0f, 1.0f);
  }
  exact_.tree.plant(grid, exact_greedy_.ship(grid, surcharges));
}

emd::Plan Solver::plan(const Problem& problem) {
  emd::Plan plan{solve(problem), {}, {}, {}};
  if (problem.rows.size == 0) return plan;
  const Tree<std::uint64_t>& tree = exact_.tree;
  for (int e = 0; e < tree.edges; ++e) {
    const double pt = exact_.grid.share(tree.flow[e]) * problem.columns.total_pt;
    if (pt == 0 || static_cast<int>(tree.row[e]) == problem.rows.size) continue;
    plan.from.push_back(static_cast<std::int32_t>(tree.row[e]));
    plan.to.push_back(static_cast<std::int32_t>(tree.column[e]));
    plan.pt.push_back(pt);
  }
  if (problem.swapped) std::swap(plan.from, plan.to);
  return plan;
}

}  // namespace jetsmith::JETSMITH_ISA::transport
