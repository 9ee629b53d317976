// Ghosts: particles too soft to change a jet, which show what its catchment area holds.
#pragma once

#include <jetsmith/particles.hpp>

namespace jetsmith {

struct GhostedEvents {
  std::vector<std::int64_t> offsets;
  std::vector<double> px, py, pz, energy;
  std::vector<std::int64_t> ghost_rows;  ///< each ghost's row in `others`; −1 for the rest

  /// To cluster and groom.
  [[nodiscard]] ParticleLists lists() const {
    using Values = std::span<const double>;
    return {offsets, {}, {Values(px), Values(py), Values(pz), Values(energy)}, {}};
  }
};

/// Each event's particles, followed by its `others` with their four-momenta times `scale`.
[[nodiscard]] GhostedEvents add_ghosts(const ParticleLists& events, const ParticleLists& others,
                                       double scale, const Execution& execution = {});

}  // namespace jetsmith
