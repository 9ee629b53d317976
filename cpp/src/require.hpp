#pragma once

#include <sstream>
#include <stdexcept>

namespace jetsmith {

/// Throws "`name` must be `expected`, not `value`" unless `holds`.
inline void require(bool holds, const char* name, const char* expected, double value) {
  if (holds) return;
  std::ostringstream message;
  message << name << " must be " << expected << ", not " << value;
  throw std::invalid_argument(message.str());
}

inline void require_radius(double radius) {
  require(radius >= 1e-6 && radius <= 1000, "radius", "from 1e-6 to 1000", radius);
}

}  // namespace jetsmith
