// KtDR: the distance between the two exclusive kt subjets of radius 0.4.
#pragma once

#include "kernels/batches.hpp"
#include "kernels/recombine/regrouper.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Until something goes to the beam, kt makes the same merges at any radius. So only what is left
/// of each whole jet's kt tree at that point is clustered again: a few nodes, for a trimmed jet.
class KtDeltaR {
 public:
  /// Clusters all members of the batch.
  void prepare(Batch& batch);

  /// ΔR in η and φ for member i; 0 for fewer than two particles.
  [[nodiscard]] double of(int i) const;

 private:
  Regrouper regrouper_;
  std::vector<int> nodes_;
};

}  // namespace jetsmith::JETSMITH_ISA
