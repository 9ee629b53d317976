#include "propagation.hpp"

#include <algorithm>
#include <limits>

namespace jetsmith::detector {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kGeVPerTeslaMillimeter = 0.299792458e-3;
// Beyond this radius of curvature, in mm, a line is the more accurate description.
constexpr double kStraightRadius = 1e10;

/// The transverse path to the end of the cylinder that the particle is heading for.
double path_to_end(const Flight& start, double pt, const Cylinder& cylinder) {
  if (start.momentum.z == 0) return kInfinity;
  const double end = std::copysign(cylinder.half_length, start.momentum.z);
  return (end - start.position.z) * pt / start.momentum.z;
}

/// A helix seen along z. A positive radius turns clockwise.
struct Circle {
  double radius, center_x, center_y;
  double cos_phi, sin_phi;  // the direction at the start
  double power;             // |center|² − radius², written so that nothing cancels

  Circle(const Flight& start, double pt, double signed_radius)
      : radius(signed_radius), cos_phi(start.momentum.x / pt), sin_phi(start.momentum.y / pt) {
    const Vector& at = start.position;
    center_x = at.x + radius * sin_phi;
    center_y = at.y - radius * cos_phi;
    power = at.transverse_squared() + 2 * radius * (at.x * sin_phi - at.y * cos_phi);
  }

  [[nodiscard]] double distance() const {
    return std::sqrt(center_x * center_x + center_y * center_y);
  }

  /// The angle in [−π, π] by which the particle must turn to head along (x, y).
  [[nodiscard]] double turn_to(double x, double y) const {
    const double angle = std::atan2(x * sin_phi - y * cos_phi, x * cos_phi + y * sin_phi);
    return radius > 0 ? angle : -angle;
  }
};

/// Where the circle leaves the side of a cylinder. Only the z components are left to fill.
std::optional<Flight> cross_side(const Circle& circle, double pt, double cylinder_radius) {
  const double distance = circle.distance();
  const double along = (cylinder_radius * cylinder_radius + circle.power) / (2 * distance);
  if (!(std::abs(along) < cylinder_radius)) return std::nullopt;
  const double across =
      std::copysign(std::sqrt(cylinder_radius * cylinder_radius - along * along), circle.radius);
  const double x = (along * circle.center_x - across * circle.center_y) / distance;
  const double y = (along * circle.center_y + across * circle.center_x) / distance;
  const double cos_phi = (y - circle.center_y) / circle.radius;
  const double sin_phi = (circle.center_x - x) / circle.radius;
  double turn = circle.turn_to(cos_phi, sin_phi);
  if (turn < -1e-12) turn += 2 * kPi;
  return Flight{{x, y}, {pt * cos_phi, pt * sin_phi}, turn * std::abs(circle.radius)};
}

Flight follow(const Circle& circle, double pt, double path) {
  const double cos_turn = std::cos(path / circle.radius), sin_turn = std::sin(path / circle.radius);
  const double cos_phi = circle.cos_phi * cos_turn + circle.sin_phi * sin_turn;
  const double sin_phi = circle.sin_phi * cos_turn - circle.cos_phi * sin_turn;
  return {{circle.center_x - circle.radius * sin_phi, circle.center_y + circle.radius * cos_phi},
          {pt * cos_phi, pt * sin_phi},
          path};
}

double bending_radius(double pt, double charge, double field) {
  return charge * field == 0 ? kInfinity : pt / (kGeVPerTeslaMillimeter * charge * field);
}

}  // namespace

Flight fly_straight(const Flight& start, const Cylinder& cylinder) {
  if (!is_inside(start.position, cylinder)) return start;
  const auto& [at, momentum, covered] = start;
  const double pt = momentum.transverse();
  const double ahead = (at.x * momentum.x + at.y * momentum.y) / pt;
  const double room = cylinder.radius * cylinder.radius - at.transverse_squared();
  const double to_side = std::sqrt(ahead * ahead + room) - ahead;
  const double path = std::min(to_side, path_to_end(start, pt, cylinder));
  const double step = path / pt;
  return {{at.x + step * momentum.x, at.y + step * momentum.y, at.z + step * momentum.z},
          momentum,
          covered + path};
}

std::optional<Flight> fly(const Flight& start, double charge, const Solenoid& solenoid) {
  const double pt = start.momentum.transverse();
  const double radius = bending_radius(pt, charge, solenoid.field);
  if (std::abs(radius) > kStraightRadius || !is_inside(start.position, solenoid.volume)) {
    return fly_straight(start, solenoid.volume);
  }
  const Circle circle(start, pt, radius);
  const double to_end = path_to_end(start, pt, solenoid.volume);
  std::optional<Flight> exit = cross_side(circle, pt, solenoid.volume.radius);
  if (!exit || exit->path > to_end) {
    if (to_end == kInfinity) return std::nullopt;
    exit = follow(circle, pt, to_end);
  }
  exit->position.z = start.position.z + exit->path * start.momentum.z / pt;
  exit->momentum.z = start.momentum.z;
  exit->path += start.path;
  return exit;
}

Perigee find_perigee(const Flight& start, double charge, double field) {
  const auto& [at, momentum, covered] = start;
  if (at.x == 0 && at.y == 0) return {momentum.phi(), 0, at.z};
  const double pt = momentum.transverse();
  const double radius = bending_radius(pt, charge, field);
  if (std::abs(radius) > kStraightRadius) {
    const double ahead = (at.x * momentum.x + at.y * momentum.y) / pt;
    return {momentum.phi(), (at.x * momentum.y - at.y * momentum.x) / pt,
            at.z - ahead * momentum.z / pt};
  }
  const Circle circle(start, pt, radius);
  const double sense = radius > 0 ? 1 : -1;
  const double x = -sense * circle.center_y, y = sense * circle.center_x;
  const double path = circle.turn_to(x, y) * std::abs(radius);
  return {std::atan2(y, x), sense * circle.power / (circle.distance() + std::abs(radius)),
          at.z + path * momentum.z / pt};
}

}  // namespace jetsmith::detector
