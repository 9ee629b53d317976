#include "kernels/pileup.hpp"

#include "fastjet_engine.hpp"
#include "kernels/batches.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

// Our rapidity and φ differ from FastJet's by far less than this share of a cell.
constexpr double kNearEdge = 1e-9;

/// Starts each cell at zero, and calls `add(value, pt_squared)` for each of its particles in order.
template <class Add>
std::vector<double> fill_cells(const Momenta& particles, const Grid& grid, Add add) {
  const GridShape shape = shape_of(grid);
  const int outside = shape.rows * shape.columns;
  std::vector<double> values(outside + 1, 0.0);
  for (int i = 0; i < particles.size; i += kLanes) {
    const Positions at =
        positions_of(load(particles.px + i), load(particles.py + i), load(particles.pz + i),
                     load(particles.energy + i), Doubles{});
    const Doubles row = (at.rapidity + grid.max_abs_rapidity) / shape.row_height;
    const Doubles column = (at.phi < 0.0 ? at.phi + 2 * kPi : at.phi) / shape.column_width;
    const auto off_edge = [](Doubles x) { return abs(x - ((x + kRounder) - kRounder)); };
    const unsigned clear = lane_bits((off_edge(row) > kNearEdge) & (off_edge(column) > kNearEdge));
    const auto inside = (row > 0.0) & (row < static_cast<double>(shape.rows));
    const Doubles held_row = inside ? row : broadcast(static_cast<double>(shape.rows));
    const Doubles held_column = inside ? column : Doubles{};
    for (int lane = 0; lane < std::min(kLanes, particles.size - i); ++lane) {
      const int cell = clear >> lane & 1 ? static_cast<int>(held_row[lane]) * shape.columns +
                                               static_cast<int>(held_column[lane])
                                         : cell_by_fastjet(particles[i + lane], grid);
      add(values[cell < 0 ? outside : cell], at.pt_squared[lane]);
    }
  }
  values.pop_back();
  return values;
}

/// Of an even number, the upper of the two in the middle. The smaller values end up before it.
std::vector<double>::iterator partition_at_median(std::vector<double>& values) {
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  return median;
}

/// The square of the lowest pT cut that empties half of the grid's cells.
double soft_killer_cut_squared(const Momenta& particles, const Grid& grid) {
  std::vector<double> hardest = fill_cells(
      particles, grid, [](double& most, double pt_squared) { most = std::max(most, pt_squared); });
  // Just above the median, so that it goes too, and with it any particle of the same stored pT.
  return *partition_at_median(hardest) * (1 + 1e-12);
}

}  // namespace

double median_density(const Momenta& particles, const Grid& grid) {
  std::vector<double> sums = fill_cells(
      particles, grid, [](double& sum, double pt_squared) { sum += std::sqrt(pt_squared); });
  const auto upper = partition_at_median(sums);
  const double lower = sums.size() % 2 ? *upper : *std::max_element(sums.begin(), upper);
  const GridShape shape = shape_of(grid);
  return (0.5 * lower + 0.5 * *upper) / (shape.row_height * shape.column_width);
}

std::vector<double> median_densities(const ParticleLists& events, const Grid& grid,
                                     const Execution& execution) {
  std::vector<double> densities(events.size());
  for_each_list(events, execution, [&](auto&, std::size_t event, const Momenta& particles) {
    densities[event] = median_density(particles, grid);
  });
  return densities;
}

Subsets soft_killer(const ParticleLists& events, const Grid& grid, const Execution& execution) {
  using Rows = std::vector<std::int64_t>;
  Harvest<Rows> harvest(events);
  for_each_list(events, execution, [&](auto&, std::size_t event, const Momenta& particles) {
    const double cut = soft_killer_cut_squared(particles, grid);
    harvest.add(event, [&](Rows& rows) {
      for (int i = 0; i < particles.size; ++i) {
        if (particles[i].pt_squared() >= cut) rows.push_back(particles.row[i]);
      }
    });
  });
  Subsets kept;
  kept.offsets = harvest.drain([&](const Rows& rows, std::size_t begin, std::size_t end) {
    kept.rows.insert(kept.rows.end(), rows.begin() + begin, rows.begin() + end);
  });
  return kept;
}

}  // namespace jetsmith::JETSMITH_ISA
