#include "kernels/emd/grid.hpp"

namespace jetsmith::JETSMITH_ISA::transport {
namespace {

using Floats = Vec<float>;
using Words = Vec<std::uint32_t>;

double power_of_two_below(double x) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 52 << 52);
}

/// Rounds each weight to at least one unit, shifts it left, and returns the sum.
template <class Word>
Word round_weights(const Jet& jet, double scale, int shift, Word* to) {
  const int size = jet.size;
  const double* pts = jet.pts;
  Word sum = 0;
  for (int i = 0; i < padded<Word>(size); ++i) {
    const auto units = static_cast<std::make_signed_t<Word>>(pts[i] * scale + 0.5);
    to[i] = static_cast<Word>(std::max<decltype(+units)>(units, i < size)) << shift;
    sum += to[i];
  }
  return sum;
}

/// Calls `keep(row, column, costs)` for each vector of costs, in float64.
template <class Keep>
void compute_costs(const Problem problem, int stride, Keep keep) {
  const Jet &rows = problem.rows, &columns = problem.columns;
  for (int i = 0; i < rows.size; ++i) {
    const double y = rows.rapidities[i], phi = rows.phis[i];
    for (int j = 0; j < stride; j += kLanes) {
      const Doubles costs =
          problem.cost(load(columns.rapidities + j) - y, load(columns.phis + j) - phi);
      keep(i, j, costs);
    }
  }
}

/// Positions in units of the quick costs, from the middle of the box; the padding lands inside it.
void scale_positions(const double* from, int count, emd::Interval box, double scale, float* to) {
  const double middle = (box.low + box.high) / 2;
  for (int i = 0; i < padded<float>(count); ++i) {
    to[i] = static_cast<float>(((i < count ? from[i] : middle) - middle) * scale);
  }
}

/// Quick costs for the common case of β = 1 and no seam in φ, where float32 is precise enough.
void compute_plain_costs(const Problem& problem, const QuickGrid& grid, float* positions,
                         std::uint32_t* to) {
  const int stride = grid.stride, rows = problem.rows.size;
  const std::uint32_t mask = grid.index_mask;
  float *y = positions, *phi = positions + grid.nodes();
  const double scale = problem.inverse_reach * QuickGrid::kCostRange;
  for (const auto& [jet, first] : {std::pair(&problem.columns, 0), {&problem.rows, stride}}) {
    scale_positions(jet->rapidities, jet->size, problem.rapidity, scale, y + first);
    scale_positions(jet->phis, jet->size, problem.phi, scale, phi + first);
  }
  for (int j = 0; j < stride; j += kLanesOf<float>) {
    const Floats column_y = load(y + j), column_phi = load(phi + j);
    Words tag{};
    for (int i = 0; i < rows; ++i, tag += 1) {
      const Floats dy = column_y - y[stride + i], dphi = column_phi - phi[stride + i];
      const Floats length = sqrt(multiply_add(dy, dy, dphi * dphi));
      const Words cost = as_unsigned(__builtin_convertvector(length, Vec<std::int32_t>));
      store(to + i * stride + j, (cost & ~mask) | tag);
    }
  }
}

}  // namespace

template <class Word>
void Grid<Word>::set_weights(const Problem& problem) {
  rows = problem.row_count();
  columns = problem.columns.size;
  stride = padded<Word>(columns);
  index_mask = std::bit_ceil<unsigned>(std::max(rows, stride)) - 1;
  weight = weights_.reserve(nodes());
  store(weight + nodes() - kWidth, Vec<Word>{});
  Word* supply = weight + stride;

  // Exact weights are multiples of more than twice the rows, which leaves room to perturb them.
  spare_bits_ = kExact ? std::bit_width<unsigned>(2 * rows) : 0;
  const auto units = static_cast<double>(Word{1} << (8 * sizeof(Word) - 2 - spare_bits_));
  double scale = units / problem.columns.total_pt;
  if constexpr (kExact) scale = power_of_two_below(scale);  // so that round weights stay exact
  unit_ = 1 / (scale * problem.columns.total_pt);
  const Word demanded = round_weights(problem.columns, scale, spare_bits_, weight);
  Word supplied = round_weights(problem.rows, scale, spare_bits_, supply);
  if (problem.deficit > 0 && supplied < demanded) {
    supply[rows - 1] = demanded - supplied;
    supplied = demanded;
  }
  // What rounding leaves over is added to the hardest particles, so no weight can reach zero.
  total = std::max(supplied, demanded);
  supply[problem.rows.size - 1] += total - supplied;
  weight[columns - 1] += total - demanded;

  // One more from every row, all to one column: now no edge of a feasible tree is without flow.
  for (int i = 0, count = rows; i < count; ++i) supply[i] += 1;
  weight[columns - 1] += rows;
  total += rows;
}

template <class Word>
void Grid<Word>::set_costs(const Problem& problem) {
  Word* to = costs_.reserve(static_cast<std::size_t>(rows) * stride);
  const int width = stride;
  const Word mask = index_mask;
  if constexpr (kExact) {
    compute_costs(problem, width, [=](int i, int j, Doubles costs) {
      store(to + i * width + j, exact_costs(costs));
    });
  } else if (problem.beta == 1 && std::isinf(problem.period) && !problem.capped) {
    compute_plain_costs(problem, *this, positions_.reserve(2 * nodes()), to);
  } else {
    compute_costs(problem, width, [=](int i, int j, Doubles costs) {
      for (int k = 0; k < kLanes; ++k) {
        to[i * width + j + k] = (static_cast<Signed>(costs[k] * kCostRange) & ~mask) | i;
      }
    });
  }
  if (problem.deficit > 0) std::fill_n(to + (rows - 1) * stride, stride, (rows - 1) & cost_tag());
}

template class Grid<std::uint32_t>;
template class Grid<std::uint64_t>;

}  // namespace jetsmith::JETSMITH_ISA::transport
