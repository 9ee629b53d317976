#include "fastjet_engine.hpp"
#include "kernels/batches.hpp"

namespace jetsmith::JETSMITH_ISA {

std::vector<double> median_densities(const ParticleLists& events, const Grid& grid,
                                     const Execution& execution) {
  std::vector<double> densities(events.size());
  for_each_list(events, execution, [&](auto&, std::size_t event, const Momenta& particles) {
    densities[event] = median_density(particles.columns(), grid);
  });
  return densities;
}

Subsets soft_killer(const ParticleLists& events, const Grid& grid, const Execution& execution) {
  using Rows = std::vector<std::int64_t>;
  Harvest<Rows> harvest(events);
  for_each_list(events, execution, [&](auto&, std::size_t event, const Momenta& particles) {
    const double cut = soft_killer_cut_squared(particles.columns(), grid);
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
