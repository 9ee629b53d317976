// Straight lines and helices in a uniform field along z.
#pragma once

#include <cmath>
#include <jetsmith/detector_card.hpp>
#include <numbers>
#include <optional>

namespace jetsmith::detector {

inline constexpr double kPi = std::numbers::pi;

struct Vector {
  double x = 0, y = 0, z = 0;

  bool operator==(const Vector&) const = default;
  Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  [[nodiscard]] double transverse_squared() const { return x * x + y * y; }
  [[nodiscard]] double transverse() const { return std::sqrt(transverse_squared()); }
  [[nodiscard]] double length() const { return std::sqrt(transverse_squared() + z * z); }
  [[nodiscard]] double phi() const { return std::atan2(y, x); }
  [[nodiscard]] double eta() const {
    return std::copysign(std::log((length() + std::abs(z)) / transverse()), z);
  }
};

[[nodiscard]] inline bool is_inside(const Vector& point, const Cylinder& cylinder) {
  return point.transverse_squared() <= cylinder.radius * cylinder.radius &&
         std::abs(point.z) <= cylinder.half_length;
}

/// For two angles in [−π, π].
[[nodiscard]] inline double delta_phi(double first, double second) {
  const double difference = first - second;
  return difference - 2 * kPi * ((difference > kPi) - (difference < -kPi));
}

/// A particle on its way. Its transverse momentum is not zero.
struct Flight {
  Vector position, momentum;
  double path = 0;  ///< covered so far, in the transverse plane
};

/// Goes on to the surface of the cylinder; a particle that is outside it already stays put.
[[nodiscard]] Flight fly_straight(const Flight& start, const Cylinder& cylinder);

/// The same through the field. Nothing, if the particle circles for ever.
[[nodiscard]] std::optional<Flight> fly(const Flight& start, double charge,
                                        const Solenoid& solenoid);

/// A track where it comes closest to the z axis.
struct Perigee {
  double phi, d0, z;
};

[[nodiscard]] Perigee find_perigee(const Flight& start, double charge, double field);

}  // namespace jetsmith::detector
