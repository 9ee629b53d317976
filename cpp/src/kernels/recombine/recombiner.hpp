// Our own clustering engine, for jets and whole events alike.
#pragma once

#include "kernels/recombine/tree.hpp"

namespace jetsmith::JETSMITH_ISA {

class Problem;

class Recombiner {
 public:
  /// So many lists are clustered in step, which hides the latency of each. Like sizes work best.
  static constexpr int kBatch = 8;

  Recombiner();
  ~Recombiner();

  /// Grows one tree per list of located particles, with exactly FastJet's merges. Where rounding
  /// could decide a merge, FastJet itself is asked.
  void run(std::span<const Momenta> lists, const Recombination& recombination,
           std::span<Tree> trees);

 private:
  std::vector<Problem> problems_;
};

}  // namespace jetsmith::JETSMITH_ISA
