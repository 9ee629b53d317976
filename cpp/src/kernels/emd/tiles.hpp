// Passes over a matrix that keep the results for several vectors of columns in registers.
#pragma once

#include "simd/vector.hpp"

#define JETSMITH_UNROLL _Pragma("GCC unroll 16")

namespace jetsmith::JETSMITH_ISA::transport {

/// Covers `columns` columns of T, a whole number of vectors, by calls of `visit<Vectors>(first)`.
template <class T, int Vectors = 8, class Visit>
JETSMITH_INLINE void for_each_tile(int columns, Visit visit, int first = 0) {
  for (; first + Vectors * kLanesOf<T> <= columns; first += Vectors * kLanesOf<T>) {
    visit.template operator()<Vectors>(first);
  }
  if constexpr (Vectors > 1) {
    if (first < columns) for_each_tile<T, Vectors - 1>(columns, visit, first);
  }
}

/// Lane i of the result combines all lanes of `rows[i]`. Overwrites `rows`.
template <class V, class Combine, int Distance = kLanesOf<Lane<V>> / 2>
JETSMITH_INLINE V reduce_each(V* rows, Combine combine) {
  JETSMITH_UNROLL
  for (int i = 0; i < Distance; ++i) {
    trade_lanes<Distance>(rows[i], rows[i + Distance]);
    rows[i] = combine(rows[i], rows[i + Distance]);
  }
  if constexpr (Distance > 1) return reduce_each<V, Combine, Distance / 2>(rows, combine);
  return rows[0];
}

}  // namespace jetsmith::JETSMITH_ISA::transport
