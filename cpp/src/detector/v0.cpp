#include "v0.hpp"

#include <algorithm>
#include <array>

namespace jetsmith::detector {
namespace {

/// The rows of the two charged daughters, if the decay is the one that can be reconstructed.
std::optional<std::array<int, 2>> find_daughters(const Collision& collision, int row) {
  const int code = collision.code(row);
  const int sign = code > 0 ? 1 : -1;
  const std::array wanted{code == pdg::kKShort ? pdg::kPion : sign * pdg::kProton,
                          -sign * pdg::kPion};
  std::array daughters{-1, -1};
  for (int child = collision.first_child(row); child >= 0; child = collision.next_sibling(child)) {
    const auto found = std::ranges::find(wanted, collision.code(child));
    if (found != wanted.end() && collision.momentum(child).transverse_squared() > 0) {
      daughters[found - wanted.begin()] = child;
    } else if (collision.code(child) != pdg::kPhoton) {  // a radiated photon is merely missed
      return std::nullopt;
    }
  }
  if (daughters[0] < 0 || daughters[1] < 0) return std::nullopt;
  return daughters;
}

FourMomentum smear_daughter(const Vector& momentum, double mass, const V0Finder& finder,
                            Random& random) {
  const double true_pt = momentum.transverse();
  const double pt = random.log_normal(true_pt, std::min(1.0, finder.pt.at(true_pt)));
  const double angle = std::min(1.0, finder.angle.at(1 / true_pt));
  const double eta = momentum.eta() + angle * random.normal();
  const double phi = momentum.phi() + angle * random.normal();
  return {pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(eta),
          std::hypot(pt * std::cosh(eta), mass)};
}

}  // namespace

std::optional<V0> reconstruct_v0(const Collision& collision, int row, const Card& card,
                                 Random random) {
  const V0Finder& finder = card.v0;
  const int code = collision.code(row);
  const double efficiency =
      code == pdg::kKShort ? finder.k_short_efficiency : finder.lambda_efficiency;
  // Drawn first, since it is independent of the smearing and saves most of it.
  if (random.uniform() >= efficiency) return std::nullopt;
  const auto daughters = find_daughters(collision, row);
  if (!daughters) return std::nullopt;

  Vector vertex = collision.vertex(daughters->front());
  const double true_radius = vertex.transverse();
  vertex.x += finder.xy.at(true_radius) * random.normal();
  vertex.y += finder.xy.at(true_radius) * random.normal();
  vertex.z += finder.z.at(true_radius) * random.normal();
  const double radius = vertex.transverse();
  const Cylinder window{finder.max_radius, card.solenoid.volume.half_length};
  if (radius < finder.min_radius || !is_inside(vertex, window)) return std::nullopt;

  FourMomentum sum;
  for (const int daughter : *daughters) {
    sum += smear_daughter(collision.momentum(daughter), collision.mass(daughter), finder, random);
  }
  if (!(std::abs(sum.eta()) <= finder.max_abs_eta)) return std::nullopt;
  return V0{sum.pt(),
            sum.eta(),
            sum.phi(),
            sum.mass(),
            vertex.x,
            vertex.y,
            vertex.z,
            finder.xy.at(radius),
            finder.z.at(radius),
            code,
            row};
}

}  // namespace jetsmith::detector
