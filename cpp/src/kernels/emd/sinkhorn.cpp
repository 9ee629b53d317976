#include "kernels/emd/sinkhorn.hpp"

#include "simd/subnormals.hpp"

namespace jetsmith::JETSMITH_ISA::transport {
namespace {

using Floats = Vec<float>;
using Ints = Vec<std::int32_t>;
constexpr int kWidth = kLanesOf<float>;

/// With fewer rows, the pivots that a guide saves cost less than the guide.
constexpr int kLeastRows = 12;

/// The cost, as a share of the range, over which the first kernel falls by half for β = 1.
constexpr double kBlur = 0.011;

/// Keeps every quotient finite.
constexpr float kTiny = 1e-18f, kHuge = 1e18f;

// The bits of a float, read as an integer, are nearly 2^23 (log2(x) + 127).
constexpr float kOctave = 0x1p23f;

JETSMITH_INLINE Floats rough_exp2(Floats x) {
  const Floats bits = multiply_add(x, broadcast(kOctave), broadcast(127 * kOctave));
  return std::bit_cast<Floats>(__builtin_convertvector(max(bits, Floats{}), Ints));
}

JETSMITH_INLINE Floats rough_log2(Floats x) {
  return __builtin_convertvector(std::bit_cast<Ints>(x), Floats) * (1 / kOctave) - 127.0f;
}

JETSMITH_INLINE Floats to_floats(const std::uint32_t* from) {
  return __builtin_convertvector(as_signed(load(from)), Floats);
}

}  // namespace

const float* Sinkhorn::surcharges(const QuickGrid& grid, double beta) {
  rows_ = grid.rows;
  stride_ = grid.stride;
  const int nodes = grid.nodes();
  weight_ = nodes_.reserve(2 * nodes);
  scaling_ = weight_ + nodes;
  if (rows_ < kLeastRows) {
    std::fill_n(scaling_, nodes, 0.0f);
    return scaling_;
  }
  const FlushSubnormals flush;
  for (int k = 0; k < nodes; k += kWidth) {
    store(weight_ + k, to_floats(grid.weight + k) * 0x1p-30f);
    store(scaling_ + k, load(weight_ + k));
  }
  const auto blur = static_cast<float>(kBlur / std::clamp(beta * beta, 0.5, 25.0));
  fill_kernel(grid, blur);
  iterate(3);
  sharpen();
  iterate(5);
  take_logarithms(blur / 2);
  return scaling_;
}

void Sinkhorn::iterate(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    scale_rows();
    scale_columns(round > 0);
  }
}

/// 2^(−cost / blur), with rows of zeros up to a whole vector of rows.
void Sinkhorn::fill_kernel(const QuickGrid& grid, float blur) {
  const int cells = rows_ * stride_, all_cells = padded<float>(rows_) * stride_;
  kernel_ = kernels_.reserve(all_cells);
  const float slope = -1 / (blur * QuickGrid::kCostRange);
  const std::uint32_t* costs = grid.tagged_costs(0);
  for (int k = 0; k < cells; k += kWidth) {
    store(kernel_ + k, rough_exp2(to_floats(costs + k) * slope));
  }
  std::fill(kernel_ + cells, kernel_ + all_cells, 0.0f);
}

/// Halves the blur and keeps the prices.
void Sinkhorn::sharpen() {
  for (int k = 0; k < rows_ * stride_; k += kWidth) {
    store(kernel_ + k, load(kernel_ + k) * load(kernel_ + k));
  }
  for (int j = 0; j < stride_; j += kWidth) {
    const Floats old = load(scaling_ + j);
    store(scaling_ + j, min(old * old / (load(weight_ + j) + kTiny), broadcast(kHuge)));
  }
}

void Sinkhorn::scale_rows() {
  for (int first = 0; first < rows_; first += kWidth) {
    Floats sums[kWidth];
    JETSMITH_UNROLL
    for (int i = 0; i < kWidth; ++i) sums[i] = broadcast(kTiny);
    for (int j = 0; j < stride_; j += kWidth) {
      const Floats scaling = load(scaling_ + j);
      const float* cell = kernel_ + first * stride_ + j;
      JETSMITH_UNROLL
      for (int i = 0; i < kWidth; ++i, cell += stride_) {
        sums[i] = multiply_add(load(cell), scaling, sums[i]);
      }
    }
    const Floats sum = reduce_each(sums, [](Floats a, Floats b) { return a + b; });
    store(scaling_ + stride_ + first, load(weight_ + stride_ + first) / sum);
  }
}

/// Overshooting takes each step twice, which converges sooner.
void Sinkhorn::scale_columns(bool overshoot) {
  for_each_tile<float>(stride_, [&]<int Vectors>(int first) {
    Floats even[Vectors] = {}, odd[Vectors] = {};
    for (int i = 0; i < rows_; i += 2) {
      const float* cell = kernel_ + i * stride_ + first;
      const Floats a = broadcast(scaling_[stride_ + i]), b = broadcast(scaling_[stride_ + i + 1]);
      JETSMITH_UNROLL
      for (int v = 0; v < Vectors; ++v, cell += kWidth) {
        even[v] = multiply_add(load(cell), a, even[v]);
        odd[v] = multiply_add(load(cell + stride_), b, odd[v]);
      }
    }
    JETSMITH_UNROLL
    for (int v = 0, j = first; v < Vectors; ++v, j += kWidth) {
      Floats scaling = load(weight_ + j) / (even[v] + odd[v] + kTiny);
      if (overshoot) scaling *= scaling / (load(scaling_ + j) + kTiny);
      store(scaling_ + j, min(scaling, broadcast(kHuge)));
    }
  });
}

/// Turns the scalings into surcharges around one half. The prices would divide out all of a
/// node's weight; leaving a little in favours hard partners, which have room for more picks.
void Sinkhorn::take_logarithms(float blur) {
  for (int k = 0; k < stride_ + rows_; k += kWidth) {
    const Floats octaves = 0.8f * rough_log2(load(weight_ + k)) - rough_log2(load(scaling_ + k));
    store(scaling_ + k, min(max(0.5f + blur * octaves, Floats{}), broadcast(1.0f)));
  }
}

}  // namespace jetsmith::JETSMITH_ISA::transport
