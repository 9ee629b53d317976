#include <algorithm>
#include <jetsmith/particles.hpp>

#include "dispatch.hpp"

namespace jetsmith {

JETSMITH_KERNEL(std::vector<std::int64_t> find_invalid(const ParticleLists&, const Execution&))

void ParticleLists::check() const {
  for (const Column& column : momentum) {
    if (std::visit([](auto values) { return values.size(); }, column) != rows()) {
      throw std::invalid_argument("the momentum columns differ in length");
    }
  }
  if (offsets.empty()) return;
  const std::size_t positions = index.empty() ? rows() : index.size();
  if (offsets.front() < 0 || !std::ranges::is_sorted(offsets) ||
      static_cast<std::size_t>(offsets.back()) > positions) {
    throw std::invalid_argument("offsets must rise from zero to at most the number of particles");
  }
  for (std::size_t list = 0; list < size(); ++list) {
    if (const std::int64_t count = offsets[list + 1] - offsets[list]; count > kMaxParticles) {
      throw std::invalid_argument("an event or jet holds " + std::to_string(count) +
                                  " particles; the limit is " + std::to_string(kMaxParticles));
    }
  }
  // The sign bit is set by a row below zero or above the last; this form vectorises anywhere.
  const std::uint64_t last_row = rows() - 1;
  std::uint64_t signs = 0;
  for (const std::uint64_t row : index) signs |= row | (last_row - row);
  if (signs >> 63) throw std::invalid_argument("the index points outside the particles");
}

std::vector<std::int64_t> find_invalid(const ParticleLists& lists, const Execution& execution) {
  return JETSMITH_DISPATCH(execution, find_invalid)(lists, execution);
}

}  // namespace jetsmith
