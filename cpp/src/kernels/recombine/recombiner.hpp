// Our own clustering engine, for jets and whole events alike.
#pragma once

#include <array>

#include "kernels/recombine/problem.hpp"

namespace jetsmith::JETSMITH_ISA {

class Recombiner {
 public:
  /// So many lists are clustered in step, which hides the latency of each. Like sizes work best.
  static constexpr int kBatch = 8;

  /// Grows one tree per list of located particles, with exactly FastJet's merges. Where rounding
  /// could decide a merge, FastJet itself is asked.
  void run(std::span<const Momenta> lists, const Recombination& recombination,
           std::span<Tree> trees);

 private:
  std::array<Problem, kBatch> problems_;
};

}  // namespace jetsmith::JETSMITH_ISA
