// One pair of jets as a balanced transport problem: rows supply pT, and columns demand it.
#pragma once

#include <algorithm>
#include <jetsmith/emd.hpp>

#include "simd/math.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

/// One jet of a sample.
struct Jet : emd::Sample::Jet {
  Jet() = default;
  Jet(const emd::Sample& sample, std::size_t number)
      : emd::Sample::Jet(sample.jets[number]),
        pts(sample.pt.data() + first),
        rapidities(sample.rapidity.data() + first),
        phis(sample.phi.data() + first) {}

  const double *pts = nullptr, *rapidities = nullptr, *phis = nullptr;
};

class Problem {
 public:
  /// The same two jets give the same problem in either order.
  Problem(const Jet& a, const Jet& b, const emd::Metric& metric, bool periodic);

  /// The rows, with the one that supplies the pT which their jet lacks. Its costs are zero.
  [[nodiscard]] int row_count() const { return rows.size + (deficit > 0); }

  /// (ΔR / reach)^beta, capped at 1.
  [[nodiscard]] JETSMITH_INLINE Doubles cost(Doubles rapidity_gap, Doubles phi_gap) const {
    const Doubles y = rapidity_gap * inverse_reach;
    const Doubles phi = min(abs(phi_gap), period - abs(phi_gap)) * inverse_reach;
    return angle_power(min(y * y + phi * phi, broadcast(1.0)), beta);
  }

  /// The distance, given the mean cost of moving the columns' pT.
  [[nodiscard]] double distance(double mean_cost) const {
    return (mean_cost > 0 ? mean_cost * columns.total_pt * cost_unit : 0.0) + deficit;
  }

  /// Shortens the reach until today's `cost` becomes 1. Returns false if it cannot be shorter.
  bool cap_costs(double cost);

  bool swapped;  ///< whether the rows are the second jet
  Jet rows, columns;
  double deficit;  ///< the pT that the rows lack
  double radius, beta;
  double period;                ///< of φ; infinite if no pair is closer the other way round
  emd::Interval rapidity, phi;  ///< the box around both jets
  double inverse_reach = 0;  ///< unless capped, no row and column are further apart than the reach
  double cost_unit = 0;      ///< (reach / R)^beta
  bool capped = false;

 private:
  void set_reach(double reach);
};

}  // namespace jetsmith::JETSMITH_ISA::transport
