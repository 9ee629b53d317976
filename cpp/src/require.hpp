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
  require(radius > 0 && radius <= 1000, "radius", "above 0 and at most 1000", radius);
}

}  // namespace jetsmith
