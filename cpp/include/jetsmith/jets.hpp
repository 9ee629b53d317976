#pragma once

#include <jetsmith/four_momentum.hpp>
#include <jetsmith/particles.hpp>
#include <vector>

namespace jetsmith {

/// Jets in columns. Jet i is the sum of the input rows `rows[offsets[i]]` to `rows[offsets[i +
/// 1]]`.
struct Jets {
  std::vector<double> pt, eta, rapidity, phi, mass;
  std::vector<double> area, rho;  ///< empty unless the clustering asked for them
  std::vector<std::int64_t> offsets = {0};
  std::vector<std::int64_t> rows;

  [[nodiscard]] std::size_t size() const { return pt.size(); }

  /// Ends a jet: its constituents are the rows added since the jet before.
  void close_jet(const FourMomentum& momentum);
  /// Copies the jets `begin` to `end` of `others`.
  void append(const Jets& others, std::size_t begin, std::size_t end);

  /// These jets as the input of a groomer or an observable; `source` is what they were made from.
  [[nodiscard]] ParticleLists constituents(const ParticleLists& source) const {
    return {offsets, rows, source.momentum, source.coordinates};
  }
};

/// One jet per list: the sum of its particles.
[[nodiscard]] Jets sum_lists(const ParticleLists& lists, const Execution& execution = {});

}  // namespace jetsmith
