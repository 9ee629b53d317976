#include "kernels/emd/greedy.hpp"

namespace jetsmith::JETSMITH_ISA::transport {
namespace {

/// The surcharge of a node that is used up: above any cost plus any other surcharge.
template <class Word>
constexpr Word kGone = Grid<Word>::kCostRange / 2 * 5;

}  // namespace

template <class Word>
std::span<const Shipment<Word>> Greedy<Word>::ship(const Grid<Word>& grid,
                                                   const float* surcharges) {
  reset(grid, surcharges);
  for (bool rows_turn = true; shipped_ < grid.edges(); rows_turn = !rows_turn) {
    if (rows_turn) {
      rows_pick(grid);
      take_turn(rows_, columns_, 0);
    } else {
      columns_pick(grid);
      take_turn(columns_, rows_, grid.stride);
    }
  }
  return {shipments_.data(), static_cast<std::size_t>(shipped_)};
}

template <class Word>
void Greedy<Word>::reset(const Grid<Word>& grid, const float* surcharges) {
  const int nodes = grid.nodes(), stride = grid.stride;
  const Word mask = grid.index_mask;
  left_ = words_.reserve(4 * nodes);
  surcharge_ = left_ + nodes;
  pick_ = surcharge_ + nodes;
  least_ = pick_ + nodes;
  int* numbers = lists_.reserve(nodes);
  columns_ = {numbers, grid.columns};
  rows_ = {numbers + stride, grid.rows};
  shipments_.reserve(nodes);
  shipped_ = 0;
  for (int k = 0; k < nodes; ++k) {
    const auto surcharge =
        static_cast<typename Grid<Word>::Signed>(surcharges[k] * Grid<Word>::kCostRange);
    numbers[k] = k;
    left_[k] = grid.weight[k];
    // A column's number rides in the low bits, as a row's does in the costs.
    surcharge_[k] = left_[k] == 0 ? kGone<Word> : (surcharge & ~mask) | (k < stride ? k : 0);
  }
}

template <class Word>
void Greedy<Word>::rows_pick(const Grid<Word>& grid) {
  const int stride = grid.stride;
  const Word mask = grid.index_mask;
  for (const int node : std::span(rows_.nodes, rows_.listed)) {
    const Word* costs = grid.tagged_costs(node - stride);
    auto best = as_signed(broadcast(kGone<Word>));
    for (int j = 0; j < stride; j += Grid<Word>::kWidth) {
      best = min(best, as_signed((load(costs + j) & ~mask) + load(surcharge_ + j)));
    }
    pick_[node] = reduce_min(best) & mask;
  }
}

template <class Word>
void Greedy<Word>::columns_pick(const Grid<Word>& grid) {
  const auto row_at = [nodes = rows_.nodes, stride = grid.stride](int k) {
    return nodes[k] - stride;
  };
  sweep(grid, surcharge_ + grid.stride, rows_.listed, row_at, least_, pick_);
}

/// Nothing here branches: a pick whose partner is gone ships no flow, and is then overwritten.
template <class Word>
void Greedy<Word>::take_turn(Side& pickers, Side& partners, int first_partner) {
  Shipment<Word>* shipment = shipments_.data() + shipped_;
  int* const nodes = pickers.nodes;
  const int listed = pickers.listed;
  int pickers_left = listed, partners_left = partners.listed, kept = 0;
  for (int k = 0; k < listed; ++k) {
    const int picker = nodes[k], partner = first_partner + static_cast<int>(pick_[picker]);
    const Word picker_has = left_[picker], partner_has = left_[partner];
    const Word surcharge = surcharge_[partner];
    const bool ships = surcharge != kGone<Word>;
    const Word flow = std::min(picker_has, partner_has);
    // Each shipment retires one node, but never the last of its side while the other has more.
    const bool picker_goes =
        (partners_left == 1) | ((picker_has <= partner_has) & (pickers_left > 1));
    const int child = choose(picker_goes, picker, partner);
    left_[picker] = picker_has - flow;
    left_[partner] = partner_has - flow;
    surcharge_[partner] = choose(picker_goes, surcharge, kGone<Word>);
    surcharge_[picker] = choose(ships & picker_goes, kGone<Word>, surcharge_[picker]);
    *shipment = {child, picker + partner - child, flow};
    shipment += ships;
    nodes[kept] = picker;
    kept += !(ships & picker_goes);
    pickers_left -= ships & picker_goes;
    partners_left -= ships & !picker_goes;
  }
  shipped_ = static_cast<int>(shipment - shipments_.data());
  pickers.listed = kept;
  kept = 0;
  for (const int node : std::span(partners.nodes, partners.listed)) {
    partners.nodes[kept] = node;
    kept += surcharge_[node] != kGone<Word>;
  }
  partners.listed = kept;
}

template class Greedy<std::uint32_t>;
template class Greedy<std::uint64_t>;

}  // namespace jetsmith::JETSMITH_ISA::transport
