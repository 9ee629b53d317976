#include "kernels/emd/simplex.hpp"

namespace jetsmith::JETSMITH_ISA::transport {
namespace {

template <class Real, class V>
JETSMITH_INLINE Vec<Real> to_real(V words) {
  return __builtin_convertvector(as_signed(words), Vec<Real>);
}

/// Times counted from a start, so that they compare in the order of the walk from there.
template <class Word>
class Clock {
 public:
  using Time = HalfOf<Word>;

  JETSMITH_INLINE explicit Clock(Time start) : zero_(start ^ Time{1} << (kHalfBits<Word> - 1)) {}

  [[nodiscard]] JETSMITH_INLINE Vec<Time> read(Vec<Word> times) const {
    return std::bit_cast<Vec<Time>>(times) - zero_;
  }
  [[nodiscard]] JETSMITH_INLINE HalfLimit<Word> limit(Time time) const {
    return HalfLimit<Word>(time - zero_);
  }

 private:
  Time zero_;  // half a turn from the start, since vectors compare signed numbers best
};

}  // namespace

/// What a pivot does to the walk. From the entering column it ran
///     A, the leaving edge back, B, the entering row and C, the leaving edge out, D
/// and now runs
///     A, D, the entering edge back, C, B, the entering edge out.
template <class Word>
class Simplex<Word>::Rewiring {
 public:
  using Time = HalfOf<Word>;

  JETSMITH_INLINE Rewiring(Time column, Time back, Time row, Time out)
      : clock(column),
        b_starts(clock.limit(back)),
        c_starts(clock.limit(row)),
        d_starts(clock.limit(out)),
        entering(join_halves<Word>(column - 1, column + back - out - 1)),
        b_shift_(column - row - 1),
        c_shift_(column + back - out - row),
        d_shift_(back - out - 1) {}

  [[nodiscard]] JETSMITH_INLINE Vec<Word> move(Vec<Word> times) const {
    const Vec<Time> now = clock.read(times), none{};
    // Adding the steps between the shifts needs no blends.
    Vec<Time> moved = std::bit_cast<Vec<Time>>(times) + d_shift_;
    moved += d_starts.above(now) ? broadcast<Time>(c_shift_ - d_shift_) : none;
    moved += c_starts.above(now) ? broadcast<Time>(b_shift_ - c_shift_) : none;
    moved -= b_starts.above(now) ? broadcast<Time>(b_shift_) : none;
    return std::bit_cast<Vec<Word>>(moved);
  }

  /// Adds `amount` for the nodes of B and C: those on the row's side of the leaving edge.
  [[nodiscard]] JETSMITH_INLINE Vec<Word> lift(Vec<Word> visits, Vec<Word> value,
                                               Vec<Word> amount) const {
    const Vec<Time> now = clock.read(visits);
    value = d_starts.above_high(now) ? value + amount : value;
    return b_starts.above_high(now) ? value - amount : value;
  }

  Clock<Word> clock;
  HalfLimit<Word> b_starts, c_starts, d_starts;
  Word entering;  ///< the passages of the new edge

 private:
  Time b_shift_, c_shift_, d_shift_;
};

template <class Word>
void Simplex<Word>::rank_columns() {
  const int stride = grid.stride;
  candidate_ = words_.reserve(2 * stride);
  gain_ = candidate_ + stride;
  Real* rank = ranks_.reserve(stride);
  for (int j = 0; j < stride; j += Grid<Word>::kWidth) {
    store(rank + j, sqrt(sqrt(to_real<Real>(load(grid.weight + j)))));
  }
}

template <class Word>
void Simplex<Word>::price() {
  constexpr int width = Grid<Word>::kWidth;
  const int stride = grid.stride, nodes = grid.nodes(), columns = grid.columns;
  Word *potential = tree.potential, *visit = tree.visit;
  // Only differences matter; this keeps the potentials from drifting.
  const Word origin = potential[stride];
  for (int k = 0; k < nodes; k += width) store(potential + k, load(potential + k) - origin);
  sweep(grid, potential + stride, grid.rows, [](int row) { return row; }, gain_, candidate_);
  for (int j = 0; j < stride; j += width) store(gain_ + j, load(potential + j) - load(gain_ + j));
  // With its candidate's time beside its own, a column can follow the gain through later pivots.
  for (int j = 0; j < columns; ++j) {
    visit[j] = join_halves<Word>(tree.high(visit[j]), tree.high(visit[stride + candidate_[j]]));
  }
}

/// Prefers hard columns, where more flow can move. The low bits of a score name its column.
template <class Word>
JETSMITH_INLINE auto Simplex<Word>::score(Vec<Word> gain, int first) const -> Vec<Real> {
  const auto bits = std::bit_cast<Vec<Word>>(to_real<Real>(gain) * load(ranks_.data() + first));
  const Vec<Word> columns = lane_numbers<Word>() + static_cast<Word>(first);
  return std::bit_cast<Vec<Real>>((bits & ~grid.index_mask) | columns);
}

template <class Word>
bool Simplex<Word>::improve() {
  Vec<Real> scores{};
  for (int j = 0; j < grid.stride; j += Grid<Word>::kWidth) {
    scores = max(scores, score(load(gain_ + j), j));
  }
  // Any gain scores at least one, since gains and weights are integers.
  Real best = reduce_max(scores);
  if (best < 1) return false;
  // The candidates go stale as the tree changes; then another sweep finds better ones.
  const Real worthwhile = std::max<Real>(1, best / 10);
  for (int left = 4 + grid.columns / 10; left > 0 && best >= worthwhile; --left) {
    best = pivot(static_cast<int>(std::bit_cast<Word>(best) & grid.index_mask));
  }
  return true;
}

/// The edge of least flow among those that the walk from the column to the row passes only back.
template <class Word>
JETSMITH_INLINE int Simplex<Word>::find_leaving_edge(Word entering) const {
  const Clock<Word> clock(tree.high(entering));
  const HalfLimit<Word> row = clock.limit(tree.low(entering));
  const Vec<Word> none = broadcast<Word>(std::numeric_limits<Signed>::max());
  Vec<Signed> least = as_signed(none), block{}, first{};
  for (int e = 0; e < tree.edges; e += Grid<Word>::kWidth, first += Grid<Word>::kWidth) {
    const Vec<Signed> flow =
        as_signed(row.if_low_only(clock.read(load(tree.passages + e)), load(tree.flow + e), none));
    block = flow < least ? first : block;
    least = min(least, flow);
  }
  const auto overall = reduce(least, [](auto a, auto b) { return min(a, b); });
  const int lane = std::countr_zero(lane_bits(least == overall));
  return static_cast<int>(block[lane]) + lane;
}

/// Brings the column's candidate into the tree, and returns the best score after that.
template <class Word>
JETSMITH_INLINE auto Simplex<Word>::pivot(int column) -> Real {
  constexpr int width = Grid<Word>::kWidth;
  const int stride = grid.stride, nodes = grid.nodes(), edges = tree.edges;
  Word *const visit = tree.visit, *const potential = tree.potential, *const gains = gain_;
  Word *const passages = tree.passages, *const flow = tree.flow;
  const int leaving = find_leaving_edge(visit[column]);
  const Word amount = flow[leaving];
  const Vec<Word> gain = broadcast(gains[column]);
  const Rewiring walk(tree.high(visit[column]), tree.low(passages[leaving]),
                      tree.low(visit[column]), tree.high(passages[leaving]));

  Vec<Real> scores{};
  for (int j = 0; j < stride; j += width) {
    const Vec<Word> times = load(visit + j);
    const auto now = walk.clock.read(times);
    const Vec<Word> new_gain = walk.b_starts.add_difference(
        now, walk.d_starts.add_difference(now, load(gains + j), gain), -gain);
    scores = max(scores, score(new_gain, j));
    store(gains + j, new_gain);
    store(potential + j, walk.lift(times, load(potential + j), gain));
    store(visit + j, walk.move(times));
  }
  const Real best = reduce_max(scores);
  for (int e = 0; e < edges; e += width) {
    const Vec<Word> times = load(passages + e);
    store(flow + e,
          walk.c_starts.add_difference(walk.clock.read(times), load(flow + e), broadcast(amount)));
    store(passages + e, walk.move(times));
  }
  passages[leaving] = walk.entering;
  flow[leaving] = amount;
  tree.row[leaving] = candidate_[column];
  tree.column[leaving] = column;
  for (int k = stride; k < nodes; k += width) {
    const Vec<Word> times = load(visit + k);
    store(potential + k, walk.lift(times, load(potential + k), gain));
    store(visit + k, walk.move(times));
  }
  return best;
}

/// Above: the cost of the tree. Below: that, less what each column would gain from its candidate.
template <class Word>
emd::Interval Simplex<Word>::bounds() const {
  constexpr int width = Grid<Word>::kWidth;
  constexpr auto range = static_cast<Real>(Grid<Word>::kCostRange);
  Vec<Real> cost{}, saving{}, largest{};
  for (int k = 0; k < grid.nodes(); k += width) {
    const Vec<Real> weight = to_real<Real>(load(grid.weight + k));
    const Vec<Real> potential = weight > 0 ? to_real<Real>(load(tree.potential + k)) : Vec<Real>{};
    cost += k < grid.stride ? weight * potential : -weight * potential;
    if (k < grid.stride) saving += weight * to_real<Real>(load(gain_ + k));
    largest = max(largest, max(potential, -potential));
  }
  // Beyond this, a potential or a gain may have wrapped round.
  if (reduce_max(largest) > Real{1.4} * range) return {0, 2};
  const double unit = 1 / (static_cast<double>(grid.total) * range);
  const double upper = reduce_sum(cost) * unit, lower = upper - reduce_sum(saving) * unit;
  const double sum_error = (grid.nodes() / width + 8) * 7 * 0x1p-24;
  const double weight_error = 8 * grid.nodes() * 0x1p-30;
  const double cost_error = (grid.index_mask + 1 + grid.kFloatError) / range;
  const double margin = cost_error + sum_error + weight_error;
  return {lower - margin, upper + margin};
}

template class Simplex<std::uint32_t>;
template class Simplex<std::uint64_t>;

}  // namespace jetsmith::JETSMITH_ISA::transport
