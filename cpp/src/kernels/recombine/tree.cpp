#include "kernels/recombine/tree.hpp"

#include "fastjet_engine.hpp"

namespace jetsmith::JETSMITH_ISA {

void Tree::plant(const Momenta& particles) {
  leaves = particles.size;
  phi_origin = particles.phi_origin;
  merges.clear();
  roots.clear();
  Node* const nodes = nodes_ = memory_.reserve(2 * leaves + kLanes);
  for (int i = 0, count = leaves; i < count; i += kLanes) {
    Doubles fields[] = {load(particles.px + i),  load(particles.py + i),
                        load(particles.pz + i),  load(particles.energy + i),
                        load(particles.pt + i),  load(particles.rapidity + i),
                        load(particles.phi + i), Doubles{}};
    static_assert(sizeof fields == kLanes * sizeof(Node));
#pragma GCC unroll 4
    for (int field = 0; field < std::ssize(fields); field += kLanes) {
      transpose(fields + field);
#pragma GCC unroll 8
      for (int lane = 0; lane < kLanes; ++lane) {
        store(reinterpret_cast<double*>(nodes + i + lane) + field, fields[field + lane]);
      }
    }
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
  const int first_undone = std::clamp(2 * leaves - count, leaves, nodes());
  found.resize(roots.size() + 2 * (nodes() - first_undone));
  int* next = found.data();
  const auto offer = [&](int node) {
    *next = node;
    next += node < first_undone;
  };
  std::ranges::for_each(roots, offer);
  for (const auto [first, second] : std::span(merges).subspan(first_undone - leaves)) {
    offer(std::min(first, second));  // the two engines list a merge's nodes in different orders
    offer(std::max(first, second));
  }
  found.resize(next - found.data());
}

}  // namespace jetsmith::JETSMITH_ISA
