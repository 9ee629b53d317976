// The vector layer under all kernels. Only src/simd/ names an instruction set.
//
// Vec<T> is the compiler's own vector type: arithmetic, comparisons, `condition ? a : b`, v[i] and
// mixing with scalars all work on it. This file adds what the language lacks.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#if defined(__x86_64__)
// GCC 12 warns about the deliberately undefined lanes in its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#define JETSMITH_INLINE [[gnu::always_inline]] inline

namespace jetsmith::JETSMITH_ISA {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
inline constexpr int kRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
inline constexpr int kRegisters = 16;
#else
inline constexpr int kVectorBytes = 16;
inline constexpr int kRegisters = 16;
#endif

template <class T>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kVectorBytes)));
  typedef T Unaligned __attribute__((vector_size(kVectorBytes), aligned(alignof(T))));
};
template <class T>
using Vec = typename VectorOf<T>::Type;
template <class V>
using Lane = std::remove_cvref_t<decltype(V{}[0])>;
template <class T>
inline constexpr int kLanesOf = kVectorBytes / sizeof(T);

using Doubles = Vec<double>;
using Bits = Vec<std::uint64_t>;
inline constexpr int kLanes = kLanesOf<double>;

/// `count` rounded up to whole vectors.
template <class T = double>
constexpr int padded(int count) {
  return (count + kLanesOf<T> - 1) & -kLanesOf<T>;
}

template <class T>
JETSMITH_INLINE Vec<T> load(const T* from) {
  return *reinterpret_cast<const typename VectorOf<T>::Unaligned*>(from);
}

template <class T>
JETSMITH_INLINE void store(T* to, Vec<T> value) {
  *reinterpret_cast<typename VectorOf<T>::Unaligned*>(to) = value;
}

template <class T>
JETSMITH_INLINE Vec<T> broadcast(T value) {
  return value - Vec<T>{};
}

/// 0, 1, 2, ... across the lanes.
template <class T>
JETSMITH_INLINE Vec<T> lane_numbers() {
  return []<int... I>(std::integer_sequence<int, I...>) {
    return Vec<T>{static_cast<T>(I)...};
  }(std::make_integer_sequence<int, kLanesOf<T>>{});
}

// Without fast-math, compilers make a compare and a blend of a floating-point `a < b ? a : b`
// once it is inlined, so those types name their instruction.
#if defined(__AVX512F__)
#define JETSMITH_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define JETSMITH_X86(operation) _mm256_##operation
#elif defined(__x86_64__)
#define JETSMITH_X86(operation) _mm_##operation
#endif

template <class V>
JETSMITH_INLINE V min(V a, V b) {
#ifdef JETSMITH_X86
  if constexpr (std::is_same_v<V, Doubles>) return JETSMITH_X86(min_pd)(a, b);
  if constexpr (std::is_same_v<V, Vec<float>>) return JETSMITH_X86(min_ps)(a, b);
#endif
  return a < b ? a : b;
}

template <class V>
JETSMITH_INLINE V max(V a, V b) {
#ifdef JETSMITH_X86
  if constexpr (std::is_same_v<V, Doubles>) return JETSMITH_X86(max_pd)(a, b);
  if constexpr (std::is_same_v<V, Vec<float>>) return JETSMITH_X86(max_ps)(a, b);
#endif
  return a > b ? a : b;
}

template <class V>
JETSMITH_INLINE V sqrt(V x) {
#ifdef JETSMITH_X86
  if constexpr (std::is_same_v<V, Doubles>) return JETSMITH_X86(sqrt_pd)(x);
  if constexpr (std::is_same_v<V, Vec<float>>) return JETSMITH_X86(sqrt_ps)(x);
#endif
  for (int lane = 0; lane < kLanesOf<Lane<V>>; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
}

/// a·b + c, fused where the processor can, so the last bit depends on the instruction set.
template <class V>
JETSMITH_INLINE V multiply_add(V a, V b, V c) {
#ifdef __FMA__
  if constexpr (std::is_same_v<V, Doubles>) return JETSMITH_X86(fmadd_pd)(a, b, c);
  if constexpr (std::is_same_v<V, Vec<float>>) return JETSMITH_X86(fmadd_ps)(a, b, c);
#endif
  return a * b + c;
}

/// √x to about 1e-15 for x ≥ 0, sooner than `sqrt` where the processor can estimate 1 / √x.
JETSMITH_INLINE Doubles quick_sqrt(Doubles x) {
#if defined(__AVX512F__)
  const Doubles estimate = _mm512_rsqrt14_pd(max(x, broadcast(1e-300)));
  const Doubles root = x * estimate;
  // root / √(1 − error), to third order in an error below 2⁻¹³.
  const Doubles error = multiply_add(-root, estimate, broadcast(1.0));
  const Doubles series = multiply_add(multiply_add(error, broadcast(5.0 / 16), broadcast(3.0 / 8)),
                                      error, broadcast(0.5));
  return multiply_add(root * error, series, root);
#else
  return sqrt(x);
#endif
}

JETSMITH_INLINE Bits to_bits(Doubles x) { return std::bit_cast<Bits>(x); }
JETSMITH_INLINE Doubles from_bits(Bits x) { return std::bit_cast<Doubles>(x); }

/// The lesser and the greater of two values, in any order if both are negative. AVX-512 compares
/// the bits as integers, which leaves the floating-point units free.
JETSMITH_INLINE std::pair<Doubles, Doubles> order_positive(Doubles a, Doubles b) {
#if defined(__AVX512F__)
  const auto x = std::bit_cast<Vec<std::int64_t>>(a), y = std::bit_cast<Vec<std::int64_t>>(b);
  return {std::bit_cast<Doubles>(min(x, y)), std::bit_cast<Doubles>(max(x, y))};
#else
  return {min(a, b), max(a, b)};
#endif
}

/// The bits of `chosen` where `mask` has ones, and those of `other` elsewhere.
JETSMITH_INLINE Bits select_bits(Bits mask, Bits chosen, Bits other) {
#if defined(__AVX512F__)
  const auto raw = [](Bits x) { return std::bit_cast<__m512i>(x); };
  return std::bit_cast<Bits>(_mm512_ternarylogic_epi64(raw(other), raw(mask), raw(chosen), 0xb8));
#else
  return (chosen & mask) | (other & ~mask);
#endif
}

inline constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

JETSMITH_INLINE Doubles abs(Doubles x) { return from_bits(to_bits(x) & ~kSignBit); }

/// `x`, negated in the lanes where `sign` is negative.
JETSMITH_INLINE Doubles flip_sign(Doubles x, Doubles sign) {
  return from_bits(to_bits(x) ^ (to_bits(sign) & kSignBit));
}

/// The result of a comparison as an integer, with bit i for lane i.
template <class Condition>
JETSMITH_INLINE unsigned lane_bits(Condition condition) {
  constexpr bool wide = sizeof(Lane<Condition>) == 8;
#if defined(__AVX512F__)
  const auto lanes = std::bit_cast<__m512i>(condition);
  return wide ? _mm512_movepi64_mask(lanes) : _mm512_movepi32_mask(lanes);
#elif defined(JETSMITH_X86)
  return wide ? JETSMITH_X86(movemask_pd)(std::bit_cast<Doubles>(condition))
              : JETSMITH_X86(movemask_ps)(std::bit_cast<Vec<float>>(condition));
#else
  unsigned bits = 0;
  for (int lane = 0; lane < (wide ? kLanes : 2 * kLanes); ++lane) {
    bits |= unsigned{condition[lane] != 0} << lane;
  }
  return bits;
#endif
}

/// `lane_bits(a < b)`, without the detour through a vector that GCC takes for AVX-512.
JETSMITH_INLINE unsigned less_bits(Doubles a, Doubles b) {
#if defined(__AVX512F__)
  return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#else
  return lane_bits(a < b);
#endif
}

/// Exchanges each lane with the one `Distance` away.
template <int Distance, class V>
JETSMITH_INLINE V swap_lanes(V x) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(x, x, (I ^ Distance)...);
  }(std::make_integer_sequence<int, kLanesOf<Lane<V>>>{});
}

/// Combines all lanes; every lane of the result holds the answer.
template <class V, class Combine, int Distance = kLanesOf<Lane<V>> / 2>
JETSMITH_INLINE V reduce(V x, Combine combine) {
  x = combine(x, swap_lanes<Distance>(x));
  if constexpr (Distance > 1) return reduce<V, Combine, Distance / 2>(x, combine);
  return x;
}

template <class V>
JETSMITH_INLINE Lane<V> reduce_sum(V x) {
  return reduce(x, [](V a, V b) { return a + b; })[0];
}
template <class V>
JETSMITH_INLINE Lane<V> reduce_min(V x) {
  return reduce(x, [](V a, V b) { return min(a, b); })[0];
}
template <class V>
JETSMITH_INLINE Lane<V> reduce_max(V x) {
  return reduce(x, [](V a, V b) { return max(a, b); })[0];
}

/// One stage of a transposition: `a` and `b` trade their off-diagonal runs of `Distance` lanes.
template <int Distance, class V>
JETSMITH_INLINE void trade_lanes(V& a, V& b) {
  constexpr int lanes = kLanesOf<Lane<V>>;
  [&]<int... I>(std::integer_sequence<int, I...>) {
    const V low = __builtin_shufflevector(a, b, (I & Distance ? lanes + I - Distance : I)...);
    b = __builtin_shufflevector(a, b, (I & Distance ? lanes + I : I + Distance)...);
    a = low;
  }(std::make_integer_sequence<int, lanes>{});
}

/// Transposes a square of vectors in place.
template <int Distance = 1>
JETSMITH_INLINE void transpose(Doubles* rows) {
#pragma GCC unroll 8
  for (int i = 0; i < kLanes; ++i) {
    if (!(i & Distance)) trade_lanes<Distance>(rows[i], rows[i + Distance]);
  }
  if constexpr (2 * Distance < kLanes) transpose<2 * Distance>(rows);
}

/// Scratch memory aligned to cache lines. It only grows, and growing discards its contents.
template <class T>
class Buffer {
 public:
  T* reserve(std::size_t count) {
    const std::size_t lines = (count * sizeof(T) + sizeof(Line) - 1) / sizeof(Line);
    if (lines > lines_.size()) lines_.assign(lines + lines / 4, Line{});
    return data();
  }
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(lines_.data()); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
};

}  // namespace jetsmith::JETSMITH_ISA
