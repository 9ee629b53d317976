// Elementary functions on vectors, good to about two units in the last place. `exp` and
// `sin_cos` make four-momenta, so they fuse nothing and give the same bits on every instruction
// set.
#pragma once

#include <array>
#include <numbers>

#include "simd/vector.hpp"

namespace jetsmith::JETSMITH_ISA {

inline constexpr double kPi = std::numbers::pi;

/// Adding this to a small number rounds it to an integer, which lands in the low bits of the sum.
inline constexpr double kRounder = 0x1.8p52;

/// Σ c[i] x^i, summed in pairs so that the steps do not wait for each other (Estrin's scheme).
template <bool Fused, std::size_t N>
JETSMITH_INLINE Doubles sum_in_pairs(Doubles x, const std::array<Doubles, N>& c) {
  if constexpr (N == 1) {
    return c[0];
  } else {
    std::array<Doubles, (N + 1) / 2> pairs;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < N / 2; ++i) {
      pairs[i] = Fused ? multiply_add(x, c[2 * i + 1], c[2 * i]) : x * c[2 * i + 1] + c[2 * i];
    }
    if constexpr (N % 2 == 1) pairs.back() = c.back();
    return sum_in_pairs<Fused>(x * x, pairs);
  }
}

template <bool Fused = false, std::size_t N>
JETSMITH_INLINE Doubles polynomial(Doubles x, const std::array<double, N>& coefficients) {
  std::array<Doubles, N> c;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < N; ++i) c[i] = broadcast(coefficients[i]);
  return sum_in_pairs<Fused>(x, c);
}

/// Taylor coefficients sign^i / (first + i·step)!.
template <std::size_t N>
consteval std::array<double, N> inverse_factorials(int first, int step, double sign) {
  std::array<double, N> terms{};
  double factorial = 1.0;
  double power = 1.0;
  for (int i = 0, order = 0; i < static_cast<int>(N); ++i, power *= sign) {
    while (order < first + i * step) factorial *= ++order;
    terms[i] = power / factorial;
  }
  return terms;
}

/// ln(a / b) for positive, normal a and b, with a single division.
JETSMITH_INLINE Doubles log_ratio(Doubles a, Doubles b) {
  // The difference of the bit patterns estimates k = log2(a / b); the bias keeps it unsigned.
  constexpr std::uint64_t bias = 2048;
  const Bits biased = (to_bits(a) - to_bits(b) + (bias << 52) + (std::uint64_t{1} << 51)) >> 52;
  const Doubles k = from_bits(biased | to_bits(broadcast(kRounder))) - (kRounder + bias);
  const Doubles scaled = from_bits(to_bits(b) + ((biased - bias) << 52));
  const Doubles s = (a - scaled) / (a + scaled);
  constexpr std::array atanh_series{2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9, 2.0 / 11,
                                    2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
  return multiply_add(s, polynomial<true>(s * s, atanh_series), k * std::numbers::ln2);
}

/// e^x, with x clamped to ±700.
JETSMITH_INLINE Doubles exp(Doubles x) {
  x = min(max(x, broadcast(-700.0)), broadcast(700.0));
  const Doubles rounded = x * std::numbers::log2e + kRounder;
  const Doubles k = rounded - kRounder;
  const Doubles rest = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;  // ln 2, in two parts
  const Doubles value = polynomial(rest, inverse_factorials<14>(0, 1, 1.0));
  return from_bits(to_bits(value) + (to_bits(rounded) << 52));
}

/// x^exponent for x ≥ 0; zero where x is.
JETSMITH_INLINE Doubles pow(Doubles x, double exponent) {
  const Doubles value = exp(exponent * log_ratio(max(x, broadcast(1e-300)), broadcast(1.0)));
  return x > 0.0 ? value : Doubles{};
}

/// ΔR^beta from ΔR².
JETSMITH_INLINE Doubles angle_power(Doubles squared, double beta) {
  return beta == 1.0 ? quick_sqrt(squared) : beta == 2.0 ? squared : pow(squared, beta / 2);
}

struct SineCosine {
  Doubles sine, cosine;
};

/// Accurate for |x| up to 10⁵.
JETSMITH_INLINE SineCosine sin_cos(Doubles x) {
  const Doubles rounded = x * (2 / kPi) + kRounder;
  const Doubles k = rounded - kRounder;
  const Doubles rest = (x - k * 0x1.921fb544p+0) - k * 0x1.0b4611a626331p-34;  // π/2, in two parts
  const Doubles sine = rest * polynomial(rest * rest, inverse_factorials<8>(1, 2, -1.0));
  const Doubles cosine = polynomial(rest * rest, inverse_factorials<9>(0, 2, -1.0));
  const Bits quadrant = to_bits(rounded);
  const Bits exchange = (to_bits(sine) ^ to_bits(cosine)) & -(quadrant & 1);
  return {flip_sign(from_bits(to_bits(sine) ^ exchange), from_bits(quadrant << 62)),
          flip_sign(from_bits(to_bits(cosine) ^ exchange), from_bits((quadrant + 1) << 62))};
}

/// The angle of (x, y) in [−π, π]; NaN at the origin.
JETSMITH_INLINE Doubles atan2(Doubles y, Doubles x) {
  const Doubles small = min(abs(x), abs(y));
  const Doubles large = max(abs(x), abs(y));
  const auto past_eighth = small > large * (std::numbers::sqrt2 - 1);
  const Doubles t = (past_eighth ? small - large : small) / (past_eighth ? small + large : large);
  // A Chebyshev fit of atan(t) / t in t², for |t| ≤ tan(π/8).
  constexpr std::array fit{1.0,
                           -0.3333333333333312,
                           0.1999999999994035,
                           -0.14285714279197312,
                           0.11111110742286896,
                           -0.0909089673297879,
                           0.0769204396500265,
                           -0.06662936116136517,
                           0.058467627400560856,
                           -0.05034575594522044,
                           0.03795171422296338,
                           -0.017790395523288063};
  Doubles angle =
      multiply_add(t, polynomial<true>(t * t, fit), past_eighth ? broadcast(kPi / 4) : Doubles{});
  angle = abs(y) > abs(x) ? kPi / 2 - angle : angle;
  return flip_sign(x < 0.0 ? kPi - angle : angle, y);
}

/// An angle in [−3π, 3π], brought into [−π, π].
JETSMITH_INLINE Doubles wrap_angle(Doubles angle) {
  return abs(angle) > kPi ? angle - flip_sign(broadcast(2 * kPi), angle) : angle;
}

/// The size of a difference of two angles in [−π, π], going the shorter way round.
JETSMITH_INLINE Doubles shorter_arc(Doubles difference) {
  return min(abs(difference), 2 * kPi - abs(difference));
}

}  // namespace jetsmith::JETSMITH_ISA
