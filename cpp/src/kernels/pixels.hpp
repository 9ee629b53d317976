// Where a jet's particles fall on a square grid; shared by images and N95.
#pragma once

#include "kernels/momenta.hpp"

namespace jetsmith::JETSMITH_ISA {

struct Point {
  double rapidity, phi;
};

/// Σ pT·term(i) over a jet, with `term` giving one vector of values from particle i on.
template <class Term>
JETSMITH_INLINE double pt_weighted_sum(const Momenta& particles, Term term) {
  Doubles sum{};
  for (int i = 0; i < particles.size; i += kLanes) sum += load(particles.pt + i) * term(i);
  return reduce_sum(sum);
}

inline double scalar_pt(const Momenta& particles) {
  return pt_weighted_sum(particles, [](int) { return 1.0; });
}

/// The pT-weighted mean of `along` (rapidity or η) and φ.
inline Point centroid(const Momenta& particles, const double* along) {
  const double total = scalar_pt(particles);
  return {pt_weighted_sum(particles, [&](int i) { return load(along + i); }) / total,
          pt_weighted_sum(particles, [&](int i) { return load(particles.phi + i); }) / total};
}

/// The pixel of a coordinate measured from the grid's centre, or −1 outside.
JETSMITH_INLINE int pixel_of(double coordinate, int pixels, double pixels_per_unit) {
  const double place = coordinate * pixels_per_unit + 0.5 * pixels;
  return place >= 0 && place < pixels ? static_cast<int>(place) : -1;
}

}  // namespace jetsmith::JETSMITH_ISA
