#include "kernels/recombine/tree.hpp"

#include "fastjet_engine.hpp"

namespace jetsmith::JETSMITH_ISA {

void Tree::plant(const Momenta& particles) {
  leaves = particles.size;
  phi_origin = particles.phi_origin;
  merges.clear();
  roots.clear();
  nodes_ = memory_.reserve(2 * leaves);
  for (int i = 0; i < particles.size; ++i) {
    nodes_[i].momentum = particles[i];
    place(i, particles.pt[i], particles.rapidity[i], particles.phi[i]);
  }
}

void Tree::grow_with_fastjet(const Momenta& particles, const Recombination& recombination) {
  plant(particles);
  recombine_with_fastjet(particles.columns(), recombination, *this);
  for (int node = leaves; node < nodes(); ++node) {
    if (recombination.scheme == Scheme::winner_take_all) {
      place_on_winner(node, parents(node), parents(node).first);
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
