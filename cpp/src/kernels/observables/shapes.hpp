// Shapes that need the particles' three-momenta along and across the jet's own.
#pragma once

#include "kernels/momenta.hpp"

namespace jetsmith::JETSMITH_ISA {

/// All are NaN for a jet without mass.
struct Shapes {
  double planar_flow = kNaN, a3 = kNaN;             ///< in the laboratory
  double aplanarity = kNaN, fox_wolfram_r2 = kNaN;  ///< in the jet's rest frame
};

[[nodiscard]] Shapes shapes_of(const Momenta& particles);

}  // namespace jetsmith::JETSMITH_ISA
