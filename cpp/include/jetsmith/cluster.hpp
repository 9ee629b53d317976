// Sequential-recombination clustering of whole events.
#pragma once

#include <jetsmith/jets.hpp>
#include <jetsmith/pileup.hpp>
#include <limits>
#include <optional>

namespace jetsmith {

enum class Algorithm { antikt, kt, cambridge, ee_kt, ee_antikt, ee_cambridge };

/// Both give the same jets. `native` is faster, and hands what it cannot do to FastJet.
enum class Engine { fastjet, native };

enum class AreaKind { none, active, voronoi };

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

struct Clustering {
  Algorithm algorithm = Algorithm::antikt;
  double radius = 0.4;  ///< `ee_kt` has none
  Engine engine = Engine::fastjet;
  double min_pt = 0.0;
  double max_abs_eta = kUnlimited;
  std::optional<int> n_jets = {};   ///< exclusive: merge down to this many jets
  std::optional<double> dcut = {};  ///< exclusive: merge while the distance is below this
  std::optional<double> ycut = {};  ///< exclusive: `dcut` in units of the event's energy squared
  AreaKind area = AreaKind::none;
  double ghost_area = 0.01;
  std::optional<Grid> subtract_rho = {};  ///< subtract ρ·A, with ρ the median on this grid

  /// Throws if an option is out of range, or two do not go together.
  void check() const;
  [[nodiscard]] bool is_exclusive() const { return n_jets || dcut || ycut; }
  [[nodiscard]] bool is_for_ee() const { return algorithm >= Algorithm::ee_kt; }
};

/// Event i has the jets `event_offsets[i]` to `event_offsets[i + 1]`, hardest first.
struct ClusteredEvents {
  std::vector<std::int64_t> event_offsets = {0};
  Jets jets;
};

[[nodiscard]] ClusteredEvents cluster(const ParticleLists& events, const Clustering& clustering,
                                      const Execution& execution = {});

}  // namespace jetsmith
