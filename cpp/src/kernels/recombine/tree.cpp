#include "kernels/recombine/tree.hpp"

#include "fastjet_engine.hpp"

namespace jetsmith::JETSMITH_ISA {

void Tree::plant(const Momenta& particles, Scheme scheme) {
  leaves = particles.size;
  phi_origin = particles.phi_origin;
  merges.clear();
  roots.clear();
  const int stride = padded(2 * leaves);
  double* next = columns_.reserve(7 * stride);
  const auto copy = [&](const double* from) {
    for (int i = 0; i < particles.size; i += kLanes) store(next + i, load(from + i));
    return std::exchange(next, next + stride);
  };
  pt = copy(particles.pt);
  rapidity = copy(particles.rapidity);
  phi = copy(particles.phi);
  if (scheme == Scheme::winner_take_all) return;
  px_ = copy(particles.px);
  py_ = copy(particles.py);
  pz_ = copy(particles.pz);
  energy_ = copy(particles.energy);
}

void Tree::grow_with_fastjet(const Momenta& particles, const Recombination& recombination) {
  plant(particles, recombination.scheme);
  recombine_with_fastjet(particles.columns(), recombination, *this);
  for (int node = leaves; node < nodes(); ++node) {
    if (recombination.scheme == Scheme::winner_take_all) {
      const Merge merge = parents(node);
      place(node, pt[merge.first] + pt[merge.second], rapidity[merge.first], phi[merge.first]);
      continue;
    }
    const FourMomentum sum = add_momenta(node, parents(node));
    const Positions at = positions_of(broadcast(sum.px), broadcast(sum.py), broadcast(sum.pz),
                                      broadcast(sum.energy), broadcast(phi_origin));
    place(node, std::sqrt(at.pt_squared[0]), at.rapidity[0], at.phi[0]);
  }
}

void Tree::exclusive_nodes(int count, std::vector<int>& found) const {
  found.assign(roots.begin(), roots.end());
  for (int node = nodes() - 1; std::ssize(found) < count && node >= leaves; --node) {
    *std::ranges::find(found, node) = parents(node).first;
    found.push_back(parents(node).second);
  }
  std::ranges::sort(found);
}

}  // namespace jetsmith::JETSMITH_ISA
