#include <jetsmith/jets.hpp>

#include "dispatch.hpp"

namespace jetsmith {

JETSMITH_KERNEL(Jets sum_lists(const ParticleLists&, const Execution&))

void Jets::close_jet(const FourMomentum& momentum) {
  pt.push_back(momentum.pt());
  eta.push_back(momentum.eta());
  rapidity.push_back(momentum.rapidity());
  phi.push_back(momentum.phi());
  mass.push_back(momentum.mass());
  offsets.push_back(std::ssize(rows));
}

void Jets::append(const Jets& others, std::size_t begin, std::size_t end) {
  for (const auto column :
       {&Jets::pt, &Jets::eta, &Jets::rapidity, &Jets::phi, &Jets::mass, &Jets::area, &Jets::rho}) {
    const std::vector<double>& from = others.*column;
    if (from.empty()) continue;
    (this->*column).insert((this->*column).end(), from.begin() + begin, from.begin() + end);
  }
  const std::int64_t shift = std::ssize(rows) - others.offsets[begin];
  for (std::size_t jet = begin; jet < end; ++jet)
    offsets.push_back(others.offsets[jet + 1] + shift);
  rows.insert(rows.end(), others.rows.begin() + others.offsets[begin],
              others.rows.begin() + others.offsets[end]);
}

Jets sum_lists(const ParticleLists& lists, const Execution& execution) {
  return JETSMITH_DISPATCH(execution, sum_lists)(lists, execution);
}

}  // namespace jetsmith
