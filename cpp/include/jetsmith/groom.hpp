// Groomers. Each returns one jet per input jet, empty if nothing is left of it.
#pragma once

#include <jetsmith/jets.hpp>

namespace jetsmith {

/// Keeps the kt subjets that hold at least `min_fraction` of the jet's pT (arXiv:0912.1342).
struct Trimming {
  double radius = 0.2;
  double min_fraction = 0.05;
};

/// Declusters with C/A until z > z_cut (ΔR / jet_radius)^beta (arXiv:1402.2657).
struct SoftDrop {
  double z_cut = 0.1;
  double beta = 0.0;
  double jet_radius = 1.0;
};

struct SoftDropped {
  Jets jets;
  std::vector<double> zg, rg;  ///< NaN where no splitting passed
};

/// Jet i's splittings are `offsets[i]` to `offsets[i + 1]`, widest first.
struct LundPlanes {
  std::vector<std::int64_t> offsets;
  std::vector<double> delta_r, kt, z, mass, psi;
};

[[nodiscard]] Jets trim(const ParticleLists& jets, const Trimming& trimming,
                        const Execution& execution = {});

[[nodiscard]] SoftDropped soft_drop(const ParticleLists& jets, const SoftDrop& soft_drop,
                                    const Execution& execution = {});

/// The C/A splittings along each jet's harder branch (arXiv:1807.04758).
[[nodiscard]] LundPlanes primary_lund_planes(const ParticleLists& jets,
                                             const Execution& execution = {});

}  // namespace jetsmith
