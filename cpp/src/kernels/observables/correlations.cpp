// With L the strict lower triangle of ΔR_ij^β √(z_i z_j), the triple sum is Σ (L·L) ∘ L: a matrix
// product, done here in tiles that stay in registers.
#include "kernels/observables/correlations.hpp"

#include <jetsmith/observables.hpp>

#include "kernels/pixels.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

/// Calls `visit(i, k, angles)` with ΔR^β from particle i to the vector of particles from k on, for
/// all vectors that hold a particle before i. Lanes from i on are zero.
template <class Visit>
JETSMITH_INLINE void for_each_pair(const Momenta& particles, double beta, Visit visit) {
  const auto with = [&](auto power, auto arc) __attribute__((always_inline)) {
    const int size = particles.size;
    const double *const rapidities = particles.rapidity, *const phis = particles.phi;
    for (int k = 0; k < size; k += kLanes) {
      const Doubles rapidity = load(rapidities + k), phi = load(phis + k);
      const auto angles = [&](int i) {
        const Doubles dy = rapidity - rapidities[i], dphi = arc(phi - phis[i]);
        return power(multiply_add(dy, dy, dphi * dphi));
      };
      for (int lane = 0; lane < kLanes; ++lane) {
        visit(k + lane, k, lane_numbers<double>() < 1.0 * lane ? angles(k + lane) : Doubles{});
      }
      for (int i = k + kLanes; i < size; ++i) visit(i, k, angles(i));
    }
  };
  if (beta == 1.0 && !particles.wraps) {
    with([](Doubles x) { return quick_sqrt(x); }, [](Doubles x) { return x; });
  } else {
    with([beta](Doubles x) { return angle_power(x, beta); },
         [](Doubles x) { return shorter_arc(x); });
  }
}

struct Triangle {
  double* values;
  int stride;

  [[nodiscard]] JETSMITH_INLINE double* row(int i) const { return values + i * stride; }
};

/// Σ (L·L) ∘ L over the rows from `top` and `Vectors` vectors of columns from `left`.
template <int Rows, int Vectors>
JETSMITH_INLINE Doubles tile_sum(Triangle matrix, int top, int left) {
  Doubles products[Rows][Vectors] = {};
  const double* const rows = matrix.row(top);
  const auto add_terms = [&](int j, int first_row, int vectors) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int r = first_row; r < Rows; ++r) {
      const Doubles factor = broadcast(rows[r * matrix.stride + j]);
#pragma GCC unroll 3
      for (int v = 0; v < vectors; ++v) {
        products[r][v] =
            multiply_add(factor, load(matrix.row(j) + left + v * kLanes), products[r][v]);
      }
    }
  };
  // Only left < j < row contributes: the vectors join in one by one, and the rows drop out.
  int j = left + 1;
#pragma GCC unroll 3
  for (int vectors = 1; vectors <= Vectors; ++vectors) {
    const int end = vectors == Vectors ? top : std::min(top, left + vectors * kLanes);
    for (; j < end; ++j) add_terms(j, 0, vectors);
  }
#pragma GCC unroll 8
  for (int r = 1; r < Rows; ++r) add_terms(top + r - 1, r, Vectors);

  Doubles sums[2] = {};
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 3
    for (int v = 0; v < Vectors; ++v) {
      const Doubles entry = load(matrix.row(top + r) + left + v * kLanes);
      sums[r % 2] = multiply_add(products[r][v], entry, sums[r % 2]);
    }
  }
  return sums[0] + sums[1];
}

/// The same over all the columns of `Rows` rows; `top` is a multiple of kLanes.
template <int Rows>
Doubles rows_sum(Triangle matrix, int top) {
  Doubles sum{};
  int left = 0;
  for (; left + 2 * kLanes <= top; left += 3 * kLanes) sum += tile_sum<Rows, 3>(matrix, top, left);
  if (left + kLanes == top) sum += tile_sum<Rows, 2>(matrix, top, left);
  if (left == top) sum += tile_sum<Rows, 1>(matrix, top, left);
  return sum;
}

}  // namespace

double pair_correlation(const Momenta& particles, double beta) {
  Doubles sum{};
  for_each_pair(particles, beta, [&](int i, int k, Doubles angles) {
    sum += angles * load(particles.pt + k) * particles.pt[i];
  });
  const double total = scalar_pt(particles);
  return reduce_sum(sum) / total / total;
}

Correlator::Sums Correlator::sums(const Momenta& particles, double beta) {
  if (particles.size > kMaxParticlesInTriples) {
    throw std::invalid_argument("a jet holds " + std::to_string(particles.size) +
                                " particles; ecf3, e3, c2 and d2 take at most " +
                                std::to_string(kMaxParticlesInTriples));
  }
  const int size = padded(particles.size);
  const int stride = size | kLanes;  // an odd number of vectors spreads a column over the cache
  double* const roots = matrix_.reserve((size + 1) * stride);
  const Triangle matrix{roots + stride, stride};
  const double total = scalar_pt(particles);
  for (int i = 0; i < size; i += kLanes) store(roots + i, sqrt(load(particles.pt + i) / total));

  // The tiles of the last rows read the padding too.
  std::fill(matrix.row(particles.size), matrix.row(size), 0.0);
  Doubles pairs{};
  for_each_pair(particles, beta, [&](int i, int k, Doubles angles) {
    const Doubles weight = load(roots + k) * roots[i];
    const Doubles entry = angles * weight;
    store(matrix.row(i) + k, entry);
    pairs += entry * weight;
  });

  Doubles triples{};
  for (int top = 0; top < size; top += kLanes) {
    const bool half_is_enough = particles.size - top <= kLanes / 2;
    triples += half_is_enough ? rows_sum<kLanes / 2>(matrix, top) : rows_sum<kLanes>(matrix, top);
  }
  return {reduce_sum(pairs), reduce_sum(triples)};
}

}  // namespace jetsmith::JETSMITH_ISA
