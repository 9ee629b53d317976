// What is built from towers and energy flow: clusters, and isolated leptons and photons.
#pragma once

#include <jetsmith/detector.hpp>
#include <span>
#include <vector>

#include "random.hpp"

namespace jetsmith::detector {

/// Each tower joins the nearest harder one within `radius`, so clusters grow around local maxima.
/// Appends them, massless, to `clusters`, and leaves `towers` in another order.
void make_clusters(std::span<Object> towers, double radius, std::vector<Object>& clusters);

/// Appends those of `flow` with this absolute PDG code that are identified and isolated.
/// Half of the removed pile-up tracks' pT in the cone stands for the neutral pile-up there.
void select_isolated(std::span<const Object> flow, std::span<const Object> removed, int code,
                     const Isolation& isolation, const Random& event,
                     std::vector<Object>& selected);

}  // namespace jetsmith::detector
