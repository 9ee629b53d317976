// Sizes beyond which work that grows faster than the input is refused. docs/limits.md states them.
#pragma once

#include <jetsmith/particles.hpp>
#include <string>

namespace jetsmith {

inline constexpr std::int64_t kMaxJetParticles = 50'000;
inline constexpr std::int64_t kMaxEeParticles = 20'000;  // their clustering takes time N²
inline constexpr std::int64_t kMaxCoincident = 1'000;    // and FastJet's of these N³
inline constexpr std::int64_t kMaxPairsToMatch = 1'000'000'000;
inline constexpr std::int64_t kMaxClosePairs = 10'000'000;

/// Throws "`count` `what`; the limit is `most`" if it is above that.
inline void require_at_most(std::int64_t count, std::int64_t most, const char* what) {
  if (count <= most) return;
  throw std::invalid_argument(std::to_string(count) + " " + what + "; the limit is " +
                              std::to_string(most));
}

inline void require_lengths(const ParticleLists& lists, std::int64_t most, const char* what) {
  for (std::size_t list = 0; list < lists.size(); ++list) {
    require_at_most(lists.length(list), most, what);
  }
}

inline void require_jet_sizes(const ParticleLists& jets) {
  require_lengths(jets, kMaxJetParticles, "particles are in one jet");
}

}  // namespace jetsmith
