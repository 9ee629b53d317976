// Subnormal numbers cost some processors a hundred cycles each.
#pragma once

#include "simd/vector.hpp"

namespace jetsmith::JETSMITH_ISA {

/// While one lives, this thread may round results that would be subnormal to zero.
class FlushSubnormals {
 public:
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
#if defined(__x86_64__)
  FlushSubnormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#else
  FlushSubnormals() {}
#endif
};

}  // namespace jetsmith::JETSMITH_ISA
