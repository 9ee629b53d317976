#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace jetsmith {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// GeV. The direction of a four-momentum without pT is NaN.
struct FourMomentum {
  double px = 0, py = 0, pz = 0, energy = 0;

  FourMomentum& operator+=(const FourMomentum& other) {
    px += other.px;
    py += other.py;
    pz += other.pz;
    energy += other.energy;
    return *this;
  }

  [[nodiscard]] double pt_squared() const { return px * px + py * py; }
  [[nodiscard]] double pt() const { return std::sqrt(pt_squared()); }
  /// Rounding can leave a massless particle slightly spacelike; that counts as zero.
  [[nodiscard]] double mass_squared() const {
    return std::max(0.0, (energy + pz) * (energy - pz) - pt_squared());
  }
  [[nodiscard]] double mass() const { return std::sqrt(mass_squared()); }
  [[nodiscard]] double phi() const { return pt_squared() > 0 ? std::atan2(py, px) : kNaN; }
  [[nodiscard]] double eta() const {
    if (!(pt_squared() > 0)) return kNaN;
    return std::copysign(std::log((std::sqrt(pt_squared() + pz * pz) + std::abs(pz)) / pt()), pz);
  }
  [[nodiscard]] double rapidity() const {
    if (!(pt_squared() > 0)) return kNaN;
    const double transverse_mass = std::sqrt(pt_squared() + mass_squared());
    return std::copysign(std::log((energy + std::abs(pz)) / transverse_mass), pz);
  }
};

}  // namespace jetsmith
