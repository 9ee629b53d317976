#include <jetsmith/cluster.hpp>

#include "dispatch.hpp"
#include "limits.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(ClusteredEvents cluster(const ParticleLists&, const Clustering&, const Execution&))

void Clustering::check() const {
  require_radius(radius);
  require(min_pt >= 0, "min_pt", "at least 0", min_pt);
  require(max_abs_eta > 0, "max_abs_eta", "above 0", max_abs_eta);
  require(n_jets.value_or(1) >= 1, "n_jets", "at least 1", n_jets.value_or(1));
  require(dcut.value_or(0) >= 0, "dcut", "at least 0", dcut.value_or(0));
  require(ycut.value_or(0) >= 0, "ycut", "at least 0", ycut.value_or(0));
  require(ghost_area >= 0.001 && ghost_area <= 1, "ghost_area", "from 0.001 to 1", ghost_area);
  if (subtract_rho) subtract_rho->check();

  const auto refuse_if = [](bool wrong, const char* reason) {
    if (wrong) throw std::invalid_argument(reason);
  };
  refuse_if(n_jets.has_value() + dcut.has_value() + ycut.has_value() > 1,
            "give only one of n_jets, dcut and ycut");
  refuse_if(is_exclusive() && (algorithm == Algorithm::antikt || algorithm == Algorithm::ee_antikt),
            "anti-kt has no exclusive jets; use kt or cambridge, or select the leading jets");
  refuse_if(!is_exclusive() && algorithm == Algorithm::ee_kt,
            "ee_kt has only exclusive jets; give n_jets, dcut or ycut");
  refuse_if(area != AreaKind::none && is_for_ee(), "the e+e- algorithms have no jet areas");
  refuse_if(area != AreaKind::none && is_exclusive(), "exclusive jets have no areas");
  refuse_if(area == AreaKind::voronoi && algorithm != Algorithm::kt,
            "Voronoi areas equal a jet's catchment area only for kt; use active areas");
  refuse_if(subtract_rho && area == AreaKind::none, "subtracting rho needs jet areas");
}

ClusteredEvents cluster(const ParticleLists& events, const Clustering& clustering,
                        const Execution& execution) {
  clustering.check();
  if (clustering.is_for_ee()) {
    require_lengths(events, kMaxEeParticles, "particles are in one event for an e+e- algorithm");
  }
  return JETSMITH_DISPATCH(execution, cluster)(events, clustering, execution);
}

}  // namespace jetsmith
