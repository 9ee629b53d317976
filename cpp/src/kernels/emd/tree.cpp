#include "kernels/emd/tree.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

// Each node has a visit and an edge with two passages; `copy_shape` needs half the clock free.
static_assert(3 * (2 * emd::kMaxSize + 1) < 1 << 15);

template <class Word>
void Tree<Word>::reset(const Grid<Word>& grid) {
  edges = grid.edges();
  const int nodes = grid.nodes();
  Word* next = arrays_.reserve(6 * nodes);
  std::fill_n(next, 6 * nodes, 0);
  for (Word** array : {&row, &column, &flow, &passages, &potential, &visit}) {
    *array = std::exchange(next, next + nodes);
  }
}

template <class Word>
void Tree<Word>::plant(const Grid<Word>& grid, std::span<const Shipment<Word>> shipments) {
  reset(grid);
  const int stride = grid.stride, count = edges;
  // Children come before their parents, so one pass finds how long each subtree's walk takes.
  Word* duration = scratch_.reserve(2 * grid.nodes());
  Word* delay = duration + grid.nodes();
  std::fill_n(duration, grid.nodes(), 1);
  for (int e = 0; e < count; ++e) {
    const auto [child, parent, amount] = shipments[e];
    delay[e] = duration[parent];
    duration[parent] += duration[child] + 2;
    const int column_node = choose(child < parent, child, parent);
    row[e] = child + parent - column_node - stride;
    column[e] = column_node;
    flow[e] = amount;
  }
  for (int e = count; e-- > 0;) {
    const int child = shipments[e].child, parent = shipments[e].parent;
    const Time down = high(visit[parent]) + delay[e], up = down + 1 + duration[child];
    const bool goes_out = child < parent;
    const Word cost = grid.cost(row[e], column[e]);
    potential[child] = potential[parent] + choose(goes_out, cost, -cost);
    passages[e] = std::rotl(join_halves<Word>(up, down), goes_out * kHalfBits<Word>);
    visit[child] = join_halves<Word>(down + 1, 0);
  }
}

template <class Word>
void Tree<Word>::copy_shape(const Grid<Word>& grid, const Tree<std::uint32_t>& quick,
                            const QuickGrid& from) {
  reset(grid);
  // The times in use are consecutive. Counted from any one of them, they stay so on a longer clock.
  const auto widen = [origin = quick.high(quick.visit[0])](std::uint32_t times) {
    const auto since = [&](std::uint16_t time) { return static_cast<std::int16_t>(time - origin); };
    return join_halves<Word>(since(times >> 16), since(times));
  };
  std::copy_n(quick.row, edges, row);
  std::copy_n(quick.column, edges, column);
  std::transform(quick.passages, quick.passages + edges, passages, widen);
  std::transform(quick.visit, quick.visit + grid.columns, visit, widen);
  std::transform(quick.visit + from.stride, quick.visit + from.stride + grid.rows,
                 visit + grid.stride, widen);
}

/// Both are running sums along the walk. They come back to zero, so the start does not matter.
template <class Word>
bool Tree<Word>::settle(const Grid<Word>& grid, const Word* edge_costs) {
  const int count = edges, stride = grid.stride, nodes = stride + grid.rows;
  const int length = static_cast<int>(std::bit_ceil<unsigned>(3 * count + 1));
  const Word wrap = length - 1;
  Word* cost_sum = scratch_.reserve(2 * length);
  Word* demand_sum = cost_sum + length;
  std::fill_n(cost_sum, 2 * length, 0);
  for (int e = 0; e < count; ++e) {
    cost_sum[high(passages[e]) & wrap] = edge_costs[e];
    cost_sum[low(passages[e]) & wrap] = -edge_costs[e];
  }
  for (int j = 0; j < grid.columns; ++j) demand_sum[high(visit[j]) & wrap] = grid.weight[j];
  for (int k = stride; k < nodes; ++k) demand_sum[high(visit[k]) & wrap] = -grid.weight[k];
  Word cost = 0, demand = 0;
  for (int time = 0; time < length; ++time) {
    cost_sum[time] = cost += cost_sum[time];
    demand_sum[time] = demand += demand_sum[time];
  }
  for (int k = 0; k < nodes; ++k) potential[k] = cost_sum[high(visit[k]) & wrap];
  auto least = std::numeric_limits<typename Grid<Word>::Signed>::max();
  for (int e = 0; e < count; ++e) {
    flow[e] = demand_sum[low(passages[e]) & wrap] - demand_sum[high(passages[e]) & wrap];
    least = std::min<decltype(least)>(least, flow[e]);
  }
  return least > 0;
}

template struct Tree<std::uint32_t>;
template struct Tree<std::uint64_t>;

}  // namespace jetsmith::JETSMITH_ISA::transport
