// K_S → π⁺π⁻ and Λ → pπ, reconstructed from their displaced vertex.
#pragma once

#include <optional>

#include "collision.hpp"
#include "random.hpp"

namespace jetsmith::detector {

[[nodiscard]] inline bool is_v0(int code) {
  return code == pdg::kKShort || std::abs(code) == pdg::kLambda;
}

/// Smears the decay of `row`, and then applies the window and the efficiency.
[[nodiscard]] std::optional<V0> reconstruct_v0(const Collision& collision, int row,
                                               const Card& card, Random random);

}  // namespace jetsmith::detector
