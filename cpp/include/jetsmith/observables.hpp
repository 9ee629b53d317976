// Jet observables by name. src/kernels/observables/catalogue.cpp defines them all.
#pragma once

#include <jetsmith/particles.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace jetsmith {

enum class Axes { wta_kt, kt, one_pass_kt };

/// The triple sums behind ECF3 take time N³ and memory N², so they refuse larger jets.
inline constexpr int kMaxParticlesInTriples = 5000;

struct Observable {
  std::string name;
  int n = 1;
  double beta = 1.0;
  double kappa = 1.0;
  Axes axes = Axes::wta_kt;
};

/// An entry of the catalogue.
struct ObservableInfo {
  std::string_view name;
  std::string_view uses;  ///< options, and "radius" or "charge", separated by spaces
  std::string_view definition;
};

[[nodiscard]] std::vector<ObservableInfo> observable_catalogue();

/// What some observables need besides the momenta.
struct JetProperties {
  std::optional<double> radius = {};
  std::optional<Column> charge = {};  ///< by row, like the momenta
};

/// One column of values per observable, with NaN where it is undefined.
[[nodiscard]] std::vector<std::vector<double>> observe(const ParticleLists& jets,
                                                       std::span<const Observable> observables,
                                                       const JetProperties& properties,
                                                       const Execution& execution = {});

}  // namespace jetsmith
