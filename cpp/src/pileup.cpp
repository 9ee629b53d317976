#include <jetsmith/pileup.hpp>

#include "dispatch.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(std::vector<double> median_densities(const ParticleLists&, const Grid&,
                                                     const Execution&))
JETSMITH_KERNEL(Subsets soft_killer(const ParticleLists&, const Grid&, const Execution&))

void Grid::check() const {
  require(cell_size >= 0.05 && cell_size <= 3, "cell_size", "from 0.05 to 3", cell_size);
  require(max_abs_rapidity > 0 && max_abs_rapidity <= 15, "max_abs_rapidity",
          "above 0 and at most 15", max_abs_rapidity);
}

std::vector<double> median_densities(const ParticleLists& events, const Grid& grid,
                                     const Execution& execution) {
  grid.check();
  return JETSMITH_DISPATCH(execution, median_densities)(events, grid, execution);
}

Subsets soft_killer(const ParticleLists& events, const Grid& grid, const Execution& execution) {
  grid.check();
  return JETSMITH_DISPATCH(execution, soft_killer)(events, grid, execution);
}

}  // namespace jetsmith
