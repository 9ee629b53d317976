// Clusters one event, trims its jet and measures it, with the C++ library alone.
#include <iostream>
#include <jetsmith/cluster.hpp>
#include <jetsmith/groom.hpp>
#include <jetsmith/observables.hpp>

int main() {
  using namespace jetsmith;
  const std::vector<double> pt{300, 200, 4, 30}, phi{0.0, 0.3, -0.6, 3.0};
  const std::vector<double> eta{0.1, 0.2, 0.5, -1.0}, mass(4, 0.0);
  const std::vector<std::int64_t> offsets{0, 4};
  const ParticleLists events{
      .offsets = offsets,
      .index = {},
      .momentum = {std::span(pt), std::span(phi), std::span(eta), std::span(mass)},
      .coordinates = {.polar = true, .eta = true, .mass = true}};
  events.check();

  const Jets jets = cluster(events, {.radius = 1.0, .engine = Engine::native, .min_pt = 100}).jets;
  const Jets trimmed = trim(jets.constituents(events), {.radius = 0.2, .min_fraction = 0.05});
  const std::vector<Observable> wanted{{.name = "multiplicity"}, {.name = "tau", .n = 1}};
  const auto values = observe(trimmed.constituents(events), wanted, {.radius = 1.0});

  std::cout << "trimmed mass " << trimmed.mass[0] << " GeV, " << values[0][0]
            << " constituents, tau1 " << values[1][0] << '\n';
  const double expected = std::sqrt(2 * 300 * 200 * (std::cosh(0.1) - std::cos(0.3)));
  return std::abs(trimmed.mass[0] - expected) < 1e-9 ? 0 : 1;
}
