#include <jetsmith/ghosts.hpp>

#include "kernels/batches.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Puts particles at the start of their event, and ghosts at its end.
void fill_ghosted(const ParticleLists& lists, bool as_ghosts, double scale, GhostedEvents& ghosted,
                  const Execution& execution) {
  for_each_list(lists, execution, [&](auto&, std::size_t event, const Momenta& particles) {
    const std::int64_t first =
        as_ghosts ? ghosted.offsets[event + 1] - particles.size : ghosted.offsets[event];
    for (int i = 0; i < particles.size; ++i) {
      ghosted.px[first + i] = scale * particles.px[i];
      ghosted.py[first + i] = scale * particles.py[i];
      ghosted.pz[first + i] = scale * particles.pz[i];
      ghosted.energy[first + i] = scale * particles.energy[i];
      if (as_ghosts) ghosted.ghost_rows[first + i] = particles.row[i];
    }
  });
}

}  // namespace jetsmith::JETSMITH_ISA
