// Subjet axes, and the sums over distances to them.
#pragma once

#include "kernels/pixels.hpp"

namespace jetsmith::JETSMITH_ISA {

/// ΔR² from the vector of particles at `i` to one axis.
JETSMITH_INLINE Doubles squared_distances(const Momenta& particles, int i, Point axis) {
  const Doubles dy = load(particles.rapidity + i) - axis.rapidity;
  const Doubles dphi = shorter_arc(load(particles.phi + i) - axis.phi);
  return dy * dy + dphi * dphi;
}

/// Σ pT · ΔR^β, each particle to its nearest axis.
[[nodiscard]] double distance_to_axes(const Momenta& particles, std::span<const Point> axes,
                                      double beta);

/// Moves the axes towards a local minimum of that sum (arXiv:1108.2701), with the steps and the
/// stopping rule of the Nsubjettiness contrib, which experiments' stored values come from.
void minimise_axes(const Momenta& particles, std::span<Point> axes, double beta,
                   Buffer<double>& scratch);

}  // namespace jetsmith::JETSMITH_ISA
