// The one data model: flat columns plus offsets, borrowed from the caller without a copy.
#pragma once

#include <array>
#include <cstdint>
#include <jetsmith/execution.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace jetsmith {

/// No event or jet may hold more particles than this.
inline constexpr std::int64_t kMaxParticles = 200'000;

using Column = std::variant<std::span<const double>, std::span<const float>>;

/// What the four momentum columns hold.
struct Coordinates {
  bool polar = false;  ///< the first two are pT and φ, not px and py
  bool eta = false;    ///< the third is η, not pz
  bool mass = false;   ///< the fourth is the mass, not the energy
};

/// Lists of particles: the events to cluster, or the jets to groom and observe.
///
/// List i holds the positions offsets[i] to offsets[i + 1]. Position k is row index[k] of the
/// columns, or row k if there is no index.
struct ParticleLists {
  std::span<const std::int64_t> offsets;
  std::span<const std::int64_t> index;
  std::array<Column, 4> momentum;
  Coordinates coordinates;

  [[nodiscard]] std::size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  [[nodiscard]] int length(std::size_t list) const {
    return static_cast<int>(offsets[list + 1] - offsets[list]);
  }
  [[nodiscard]] std::int64_t row(std::int64_t position) const {
    return index.empty() ? position : index[position];
  }
  [[nodiscard]] std::size_t rows() const {
    return std::visit([](auto column) { return column.size(); }, momentum[0]);
  }

  /// Throws unless the offsets and the index stay inside the columns. Kernels assume that they do.
  void check() const;
};

/// A particle that no algorithm can take: a NaN or infinite component, or a negative pT or energy.
class InvalidParticle : public std::invalid_argument {
 public:
  InvalidParticle(std::size_t list, int particle)
      : std::invalid_argument("particle " + std::to_string(particle) + " of list " +
                              std::to_string(list) + " has no valid four-momentum"),
        list(list),
        particle(particle) {}
  std::size_t list;
  int particle;
};

/// The positions of all invalid particles, in rising order.
[[nodiscard]] std::vector<std::int64_t> find_invalid(const ParticleLists& lists,
                                                     const Execution& execution = {});

}  // namespace jetsmith
