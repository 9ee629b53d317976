// Energy correlation functions (arXiv:1305.0007), with pT fractions z in place of pT.
#pragma once

#include "kernels/momenta.hpp"

namespace jetsmith::JETSMITH_ISA {

/// Σ_{i<j} z_i z_j ΔR_ij^β.
[[nodiscard]] double pair_correlation(const Momenta& particles, double beta);

/// Σ_{i<j<k} z_i z_j z_k (ΔR_ij ΔR_ik ΔR_jk)^β, and the pair sum, which comes almost free with it.
class Correlator {
 public:
  struct Sums {
    double pairs, triples;
  };
  [[nodiscard]] Sums sums(const Momenta& particles, double beta);

 private:
  Buffer<double> matrix_;
};

}  // namespace jetsmith::JETSMITH_ISA
