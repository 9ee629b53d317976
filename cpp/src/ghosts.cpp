#include <jetsmith/ghosts.hpp>

#include "dispatch.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(void fill_ghosted(const ParticleLists&, bool, double, GhostedEvents&,
                                  const Execution&))

GhostedEvents add_ghosts(const ParticleLists& events, const ParticleLists& others, double scale,
                         const Execution& execution) {
  require(scale > 0 && scale <= 1, "scale", "above 0 and at most 1", scale);
  if (events.size() != others.size()) {
    throw std::invalid_argument("the two collections have different numbers of events");
  }
  GhostedEvents ghosted;
  ghosted.offsets = {0};
  for (std::size_t event = 0; event < events.size(); ++event) {
    ghosted.offsets.push_back(ghosted.offsets.back() + events.length(event) + others.length(event));
  }
  // A particle without pT leaves a zero vector, which clustering ignores in turn.
  for (auto* column : {&ghosted.px, &ghosted.py, &ghosted.pz, &ghosted.energy}) {
    column->resize(ghosted.offsets.back());
  }
  ghosted.ghost_rows.assign(ghosted.offsets.back(), -1);
  JETSMITH_DISPATCH(execution, fill_ghosted)(events, false, 1.0, ghosted, execution);
  JETSMITH_DISPATCH(execution, fill_ghosted)(others, true, scale, ghosted, execution);
  return ghosted;
}

}  // namespace jetsmith
