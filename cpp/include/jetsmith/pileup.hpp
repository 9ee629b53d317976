// Pile-up estimates from a grid in rapidity and φ.
#pragma once

#include <jetsmith/particles.hpp>

namespace jetsmith {

struct Grid {
  double cell_size;
  double max_abs_rapidity;

  /// Throws unless the grid has cells, and not absurdly many.
  void check() const;
};

/// ρ of each event: the median over the cells of pT / area.
[[nodiscard]] std::vector<double> median_densities(const ParticleLists& events, const Grid& grid,
                                                   const Execution& execution = {});

/// Some of each list's particles, as offsets into rows of the input.
struct Subsets {
  std::vector<std::int64_t> offsets, rows;
};

/// The particles above the lowest pT cut that empties half of the cells (arXiv:1407.0408).
[[nodiscard]] Subsets soft_killer(const ParticleLists& events, const Grid& grid,
                                  const Execution& execution = {});

}  // namespace jetsmith
