// Integer lanes that each hold two numbers of half the width, a high one and a low one.
#pragma once

#include "simd/vector.hpp"

namespace jetsmith::JETSMITH_ISA {

template <class Whole>
using HalfOf = std::conditional_t<sizeof(Whole) == 8, std::uint32_t, std::uint16_t>;

template <class Whole>
inline constexpr int kHalfBits = 4 * sizeof(Whole);

template <class Whole>
constexpr Whole join_halves(HalfOf<Whole> high, HalfOf<Whole> low) {
  return Whole{high} << kHalfBits<Whole> | low;
}

/// The same bits, compared as signed numbers.
template <class V>
JETSMITH_INLINE auto as_signed(V x) {
  return std::bit_cast<Vec<std::make_signed_t<Lane<V>>>>(x);
}

/// The same bits, with arithmetic that wraps round.
template <class V>
JETSMITH_INLINE auto as_unsigned(V x) {
  return std::bit_cast<Vec<std::make_unsigned_t<Lane<V>>>>(x);
}

/// A limit to compare halves with, as signed numbers.
template <class Whole>
class HalfLimit {
 public:
  using Halves = Vec<HalfOf<Whole>>;
  using Wholes = Vec<Whole>;

  JETSMITH_INLINE explicit HalfLimit(HalfOf<Whole> limit)
      : each_(broadcast(limit)), high_(broadcast(join_halves<Whole>(limit, 0))) {}

  [[nodiscard]] JETSMITH_INLINE auto above(Halves x) const {
    return as_signed(each_) > as_signed(x);
  }
  [[nodiscard]] JETSMITH_INLINE auto above_high(Halves x) const {
    return as_signed(high_) > as_signed(std::bit_cast<Wholes>(x));
  }
  [[nodiscard]] JETSMITH_INLINE auto above_low(Halves x) const {
    return as_signed(high_) > as_signed(std::bit_cast<Wholes>(x) << kHalfBits<Whole>);
  }

  /// `value` in the lanes where only the low half is below the limit, `other` in the rest.
  [[nodiscard]] JETSMITH_INLINE Wholes if_low_only(Halves x, Wholes value, Wholes other) const {
#if defined(__AVX512F__)
    return above_high(x) ? other : above_low(x) ? value : other;
#else
    return std::bit_cast<Wholes>(above(x)) == join_halves<Whole>(0, -1) ? value : other;
#endif
  }

  /// Adds `amount` for a high half below the limit, and subtracts it for a low one.
  [[nodiscard]] JETSMITH_INLINE Wholes add_difference(Halves x, Wholes value, Wholes amount) const {
#if defined(__AVX2__) && !defined(__AVX512F__)
    if constexpr (sizeof(Whole) == 4) {
      const __m256i signs = _mm256_madd_epi16(std::bit_cast<__m256i>(above(x)),
                                              _mm256_set1_epi32(join_halves<Whole>(-1, 1)));
      return value +
             std::bit_cast<Wholes>(_mm256_sign_epi32(std::bit_cast<__m256i>(amount), signs));
    }
#endif
    value = above_high(x) ? value + amount : value;
    return above_low(x) ? value - amount : value;
  }

 private:
  Halves each_;
  Wholes high_;
};

}  // namespace jetsmith::JETSMITH_ISA
