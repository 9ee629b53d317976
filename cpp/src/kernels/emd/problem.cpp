#include "kernels/emd/problem.hpp"

#include <limits>

namespace jetsmith::JETSMITH_ISA::transport {
namespace {

/// The difference of the two totals, or zero if rounding in their sums could explain it.
double deficit_of(const Jet& a, const Jet& b) {
  const double difference = std::abs(a.total_pt - b.total_pt);
  const double rounding = (a.size + b.size + 2) * 0x1p-51 * std::max(a.total_pt, b.total_pt);
  return difference > rounding ? difference : 0.0;
}

/// The lighter jet makes the rows, or else the smaller, which is faster. The rest only breaks ties.
bool makes_the_rows(const Jet& a, const Jet& b) {
  if (deficit_of(a, b) > 0) return a.total_pt < b.total_pt;
  if (a.size != b.size) return a.size < b.size;
  for (const auto column : {&Jet::pts, &Jet::rapidities, &Jet::phis}) {
    const auto [x, y] = std::mismatch(a.*column, a.*column + a.size, b.*column);
    if (x != a.*column + a.size) return *x < *y;
  }
  return false;
}

emd::Interval cover(emd::Interval a, emd::Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// The largest difference of a value in `a` and one in `b`.
double widest_gap(emd::Interval a, emd::Interval b) {
  return std::max(a.high - b.low, b.high - a.low);
}

}  // namespace

Problem::Problem(const Jet& a, const Jet& b, const emd::Metric& metric, bool periodic)
    : swapped(makes_the_rows(b, a)),
      rows(swapped ? b : a),
      columns(swapped ? a : b),
      deficit(deficit_of(a, b)),
      radius(metric.radius),
      beta(metric.beta),
      period(std::numeric_limits<double>::infinity()),
      rapidity(cover(a.rapidity, b.rapidity)),
      phi(cover(a.phi, b.phi)) {
  const double rapidity_gap = widest_gap(a.rapidity, b.rapidity);
  double phi_gap = widest_gap(a.phi, b.phi);
  if (periodic && phi_gap > kPi) {
    period = 2 * kPi;
    phi_gap = kPi;
  }
  set_reach(std::sqrt(rapidity_gap * rapidity_gap + phi_gap * phi_gap));
}

bool Problem::cap_costs(double cost) {
  const double before = inverse_reach;
  set_reach(std::pow(cost, 1 / beta) / inverse_reach);
  capped = true;
  return inverse_reach > before * (1 + 1e-9);
}

void Problem::set_reach(double reach) {
  reach = std::max(reach, 1e-100);  // so that squared distances stay finite
  inverse_reach = 1 / reach;
  cost_unit = beta == 1 ? reach / radius : std::pow(reach / radius, beta);
}

}  // namespace jetsmith::JETSMITH_ISA::transport
