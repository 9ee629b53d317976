#include "kernels/recombine/regrouper.hpp"

namespace jetsmith::JETSMITH_ISA {

void Regrouper::set(int i, const Momenta& particles, const Tree& tree, std::span<const int> nodes) {
  Momenta& list = lists_[i];
  const int size = list.size = static_cast<int>(nodes.size());
  const int stride = padded(size) + kLanes;
  double* next = memory_[i].reserve(7 * stride);
  for (double** column :
       {&list.px, &list.py, &list.pz, &list.energy, &list.pt, &list.rapidity, &list.phi}) {
    *column = std::exchange(next, next + stride);
    store(*column + size, Doubles{});
  }
  double most_forward = 0;
  for (int k = 0; k < size; ++k) {
    const Tree::Node& node = tree[nodes[k]];
    list.px[k] = node.momentum.px;
    list.py[k] = node.momentum.py;
    list.pz[k] = node.momentum.pz;
    list.energy[k] = node.momentum.energy;
    list.pt[k] = node.pt;
    list.rapidity[k] = node.rapidity;
    list.phi[k] = node.phi;
    most_forward = std::max(most_forward, std::abs(node.rapidity));
  }
  list.most_abs_rapidity = most_forward;
  list.phi_origin = particles.phi_origin;
  list.wraps = particles.wraps;
}

}  // namespace jetsmith::JETSMITH_ISA
