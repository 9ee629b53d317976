// One event or jet in float64 columns: what every kernel starts from.
#pragma once

#include <jetsmith/four_momentum.hpp>
#include <jetsmith/particles.hpp>

#include "history.hpp"
#include "simd/math.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Where four-momenta lie in the rapidity-azimuth plane.
struct Positions {
  Doubles pt_squared, rapidity, phi;
};

/// Follows FastJet's expression for the rapidity, so that the two round alike.
JETSMITH_INLINE Positions positions_of(Doubles px, Doubles py, Doubles pz, Doubles energy,
                                       Doubles phi_origin) {
  const Doubles pt_squared = px * px + py * py;
  const Doubles mass_squared = max((energy + pz) * (energy - pz) - pt_squared, Doubles{});
  const Doubles forward = energy + abs(pz);
  return {pt_squared, flip_sign(0.5 * log_ratio(forward * forward, pt_squared + mass_squared), pz),
          wrap_angle(atan2(py, px) - phi_origin)};
}

/// The particles of one list that have any pT. Every column is padded with zeros to whole vectors.
class Momenta {
 public:
  /// Reads the four-momenta. Throws InvalidParticle.
  void load(const ParticleLists& lists, std::size_t list);

  /// Fills `pt`, `rapidity` and `phi`. φ is measured from the summed momentum, so that a jet never
  /// meets the seam at ±π.
  void locate();

  /// The place in the input list of each particle that `load` would throw for.
  std::vector<int> find_invalid(const ParticleLists& lists, std::size_t list);

  [[nodiscard]] FourMomentum operator[](int i) const { return {px[i], py[i], pz[i], energy[i]}; }
  [[nodiscard]] MomentumColumns columns() const { return {size, px, py, pz, energy}; }

  /// Σ factor(i) · momentum, with `factor` giving one vector of values from particle i on.
  template <class Factor>
  [[nodiscard]] FourMomentum sum(Factor factor) const {
    using JETSMITH_ISA::load;
    Doubles x{}, y{}, z{}, t{};
    for (int i = 0; i < size; i += kLanes) {
      x += factor(i) * load(px + i);
      y += factor(i) * load(py + i);
      z += factor(i) * load(pz + i);
      t += factor(i) * load(energy + i);
    }
    return {reduce_sum(x), reduce_sum(y), reduce_sum(z), reduce_sum(t)};
  }
  [[nodiscard]] FourMomentum sum() const {
    return sum([](int) { return 1.0; });
  }

  int size = 0;
  double *px = nullptr, *py = nullptr, *pz = nullptr, *energy = nullptr;
  double *pt = nullptr, *rapidity = nullptr, *phi = nullptr;
  std::int64_t* row = nullptr;  ///< each particle's row in the input columns
  double phi_origin = 0;
  double most_abs_rapidity = 0;
  bool wraps = false;  ///< whether some pair is closer the other way round in φ

 private:
  bool read(const ParticleLists& lists, std::size_t list);

  Buffer<double> columns_;
  Buffer<std::int64_t> rows_;
};

/// Starts fetching a list's momenta: a jet's are scattered over its event.
JETSMITH_INLINE void prefetch(const ParticleLists& lists, std::size_t list) {
  if (lists.index.empty()) return;
  const auto rows = lists.index.subspan(lists.offsets[list], lists.length(list));
  for (const Column& column : lists.momentum) {
    const auto fetch = [rows](const auto* values) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (const std::int64_t row : rows) __builtin_prefetch(values + row);
    };
    // Not std::visit: a compiler drops a call that does nothing but prefetch.
    column.index() == 0 ? fetch(std::get<0>(column).data()) : fetch(std::get<1>(column).data());
  }
}

/// Copies the given rows of a column, and zeros up to a whole vector.
inline void gather(const Column& column, const std::int64_t* rows, int count, double* to) {
  if (count > 0) store(to + padded(count) - kLanes, Doubles{});
  std::visit(
      [&](auto values) {
#pragma GCC unroll 4
        for (int i = 0; i < count; ++i) to[i] = values[rows[i]];
      },
      column);
}

}  // namespace jetsmith::JETSMITH_ISA
