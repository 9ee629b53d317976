// The sum over all shower histories that end in given subjets.
#pragma once

#include <jetsmith/top_taggers.hpp>

namespace jetsmith::deconstruction {

/// Each is NaN if no history gives the subjets.
struct LogLikelihoods {
  double signal = kNaN, background = kNaN;

  [[nodiscard]] double log_chi() const { return signal - background; }
};

/// Takes up to kMaxShowerSubjets subjets.
[[nodiscard]] LogLikelihoods sum_histories(std::span<const FourMomentum> subjets,
                                           const Deconstruction& options);

}  // namespace jetsmith::deconstruction
