#include <jetsmith/groom.hpp>

#include "dispatch.hpp"
#include "limits.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(Jets trim(const ParticleLists&, const Trimming&, const Execution&))
JETSMITH_KERNEL(SoftDropped soft_drop(const ParticleLists&, const SoftDrop&, const Execution&))
JETSMITH_KERNEL(LundPlanes primary_lund_planes(const ParticleLists&, const Execution&))

Jets trim(const ParticleLists& jets, const Trimming& trimming, const Execution& execution) {
  require_radius(trimming.radius);
  require_jet_sizes(jets);
  return JETSMITH_DISPATCH(execution, trim)(jets, trimming, execution);
}

SoftDropped soft_drop(const ParticleLists& jets, const SoftDrop& options,
                      const Execution& execution) {
  require_radius(options.jet_radius);
  require_jet_sizes(jets);
  return JETSMITH_DISPATCH(execution, soft_drop)(jets, options, execution);
}

LundPlanes primary_lund_planes(const ParticleLists& jets, const Execution& execution) {
  require_jet_sizes(jets);
  return JETSMITH_DISPATCH(execution, primary_lund_planes)(jets, execution);
}

}  // namespace jetsmith
