#include "kernels/observables/axes.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr double kAccuracy = 1e-4;
constexpr int kMostSteps = 1000;

/// Notes each particle's nearest axis, and how strongly it pulls on it.
void assign(const Momenta& particles, std::span<const Point> axes, double beta, double* owners,
            double* pulls) {
  for (int i = 0; i < particles.size; i += kLanes) {
    Doubles least = squared_distances(particles, i, axes[0]), owner{};
    for (std::size_t k = 1; k < axes.size(); ++k) {
      const Doubles squared = squared_distances(particles, i, axes[k]);
      owner = squared < least ? broadcast(static_cast<double>(k)) : owner;
      least = min(least, squared);
    }
    const Doubles softened = least + kAccuracy * kAccuracy;
    store(owners + i, owner);
    store(pulls + i, load(particles.pt + i) * angle_power(softened, beta) / softened);
  }
}

/// Moves axis k to the weighted mean of its particles, and returns how far.
double move_axis(const Momenta& particles, std::size_t k, const double* owners, const double* pulls,
                 Point& axis) {
  Doubles weight{}, dy{}, dphi{};
  for (int i = 0; i < particles.size; i += kLanes) {
    const Doubles pull = load(owners + i) == static_cast<double>(k) ? load(pulls + i) : Doubles{};
    weight += pull;
    dy += pull * (load(particles.rapidity + i) - axis.rapidity);
    dphi += pull * wrap_angle(load(particles.phi + i) - axis.phi);
  }
  const double total = reduce_sum(weight);
  if (!(total > 0)) return 0;
  const Point step{reduce_sum(dy) / total, reduce_sum(dphi) / total};
  axis = {axis.rapidity + step.rapidity, wrap_angle(broadcast(axis.phi + step.phi))[0]};
  return std::sqrt(step.rapidity * step.rapidity + step.phi * step.phi);
}

}  // namespace

double distance_to_axes(const Momenta& particles, std::span<const Point> axes, double beta) {
  return pt_weighted_sum(particles, [&](int i) __attribute__((always_inline)) {
    Doubles least = squared_distances(particles, i, axes[0]);
    for (const Point axis : axes.subspan(1))
      least = min(least, squared_distances(particles, i, axis));
    return angle_power(least, beta);
  });
}

void minimise_axes(const Momenta& particles, std::span<Point> axes, double beta,
                   Buffer<double>& scratch) {
  double* const owners = scratch.reserve(2 * padded(particles.size));
  double* const pulls = owners + padded(particles.size);
  for (int step = 0; step < kMostSteps; ++step) {
    assign(particles, axes, beta, owners, pulls);
    double moved = 0;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      moved += move_axis(particles, k, owners, pulls, axes[k]);
    }
    if (moved / static_cast<double>(axes.size()) <= kAccuracy) return;
  }
}

}  // namespace jetsmith::JETSMITH_ISA
