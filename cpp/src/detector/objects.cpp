#include "objects.hpp"

#include <algorithm>

#include "collision.hpp"

namespace jetsmith::detector {
namespace {

double distance_squared(const Object& first, const Object& second) {
  const double eta = first.eta - second.eta, phi = delta_phi(first.phi, second.phi);
  return eta * eta + phi * phi;
}

/// For towers in rising η: the nearest harder one within `radius`, or the tower itself.
std::vector<int> link_to_harder(std::span<const Object> towers, double radius) {
  const int count = static_cast<int>(towers.size());
  std::vector<int> links(count);
  for (int k = 0, first = 0; k < count; ++k) {
    while (first < k && towers[first].eta < towers[k].eta - radius) ++first;
    double nearest = radius * radius;
    links[k] = k;
    for (int other = first; other < count && towers[other].eta < towers[k].eta + radius; ++other) {
      const double distance = distance_squared(towers[k], towers[other]);
      if (distance < nearest && towers[other].pt > towers[k].pt) {
        nearest = distance;
        links[k] = other;
      }
    }
  }
  return links;
}

double isolation_ratio(const Object& candidate, std::span<const Object> flow,
                       std::span<const Object> removed, const Isolation& isolation) {
  const auto counts = [&](const Object& other) {
    const int code = std::abs(other.pdg_id);
    return distance_squared(candidate, other) <= isolation.cone * isolation.cone &&
           other.pt > isolation.min_pt && &other != &candidate && code != pdg::kElectron &&
           code != pdg::kMuon;
  };
  double charged = 0, neutral = 0;
  for (const Object& other : flow) {
    if (counts(other)) (other.charge != 0 ? charged : neutral) += other.pt;
  }
  for (const Object& other : removed) {
    if (counts(other)) neutral -= other.pt / 2;
  }
  return (charged + std::max(0.0, neutral)) / candidate.pt;
}

}  // namespace

void make_clusters(std::span<Object> towers, double radius, std::vector<Object>& clusters) {
  struct Sums {
    double energy = 0, em_energy = 0, eta = 0, phi = 0;
  };
  std::ranges::sort(towers, {}, &Object::eta);
  const std::vector<int> links = link_to_harder(towers, radius);
  std::vector<Sums> sums(towers.size());
  for (std::size_t k = 0; k < towers.size(); ++k) {
    int seed = links[k];
    while (links[seed] != seed) seed = links[seed];
    const double energy = towers[k].pt * std::cosh(towers[k].eta);
    sums[seed].energy += energy;
    sums[seed].em_energy += energy * towers[k].em_fraction;
    sums[seed].eta += energy * towers[k].eta;
    sums[seed].phi += energy * delta_phi(towers[k].phi, towers[seed].phi);
  }
  for (std::size_t k = 0; k < towers.size(); ++k) {
    const Sums& sum = sums[k];
    if (!(sum.energy > 0)) continue;
    Object cluster = towers[k];
    cluster.eta = sum.eta / sum.energy;
    cluster.phi = delta_phi(cluster.phi, -sum.phi / sum.energy);
    cluster.pt = sum.energy / std::cosh(cluster.eta);
    cluster.em_fraction = static_cast<float>(sum.em_energy / sum.energy);
    cluster.pdg_id = cluster.em_fraction > 0.5 ? pdg::kPhoton : pdg::kKLong;
    clusters.push_back(cluster);
  }
}

void select_isolated(std::span<const Object> flow, std::span<const Object> removed, int code,
                     const Isolation& isolation, const Random& event,
                     std::vector<Object>& selected) {
  Random random = event.branch(Purpose::isolation, code);
  for (const Object& candidate : flow) {
    if (std::abs(candidate.pdg_id) != code) continue;
    const double efficiency = isolation.efficiency.at(std::abs(candidate.eta), candidate.pt);
    if (efficiency == 0 || random.uniform() >= efficiency) continue;
    const double ratio = isolation_ratio(candidate, flow, removed, isolation);
    if (ratio > isolation.max_ratio) continue;
    selected.push_back(candidate);
    selected.back().isolation = static_cast<float>(ratio);
  }
}

}  // namespace jetsmith::detector
