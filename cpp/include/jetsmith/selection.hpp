// Choosing and pairing the jets of each event.
#pragma once

#include <jetsmith/cluster.hpp>

namespace jetsmith {

/// Jets, or any other objects, by event. `eta` may as well be the rapidity.
struct Objects {
  std::span<const std::int64_t> offsets;
  std::span<const double> pt, eta, phi;
};

/// Lower limits are inclusive and upper limits exclusive. `leading` applies after the ranges.
struct Selection {
  double min_pt = 0.0, max_pt = kUnlimited;
  double min_abs_eta = 0.0, max_abs_eta = kUnlimited;
  std::optional<int> leading = {};
};

/// The objects that pass, in their input order.
[[nodiscard]] Subsets select(const Objects& objects, const Selection& selection);

/// For each object, the place in its event of the nearest of `others` closer than `max_delta_r`,
/// or −1. With `unique`, the closest pairs are served first and no partner is used twice.
[[nodiscard]] std::vector<std::int64_t> match(const Objects& objects, const Objects& others,
                                              double max_delta_r, bool unique);

}  // namespace jetsmith
