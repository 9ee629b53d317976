// Pile-up, as measured on a grid in rapidity and φ.
#pragma once

#include <jetsmith/pileup.hpp>

#include "kernels/momenta.hpp"

namespace jetsmith::JETSMITH_ISA {

/// The median over the grid's cells of pT / area.
[[nodiscard]] double median_density(const Momenta& particles, const Grid& grid);

}  // namespace jetsmith::JETSMITH_ISA
