#include "kernels/batches.hpp"

namespace jetsmith::JETSMITH_ISA {

Jets sum_lists(const ParticleLists& lists, const Execution& execution) {
  Harvest<Jets> harvest(lists);
  for_each_list(lists, execution, [&](auto&, std::size_t list, const Momenta& particles) {
    harvest.add(list, [&](Jets& part) {
      part.rows.insert(part.rows.end(), particles.row, particles.row + particles.size);
      part.close_jet(particles.sum());
    });
  });
  Jets jets;
  drain_into(jets, harvest);
  return jets;
}

}  // namespace jetsmith::JETSMITH_ISA
