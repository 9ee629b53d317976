// Rough dual prices from a few rounds of Sinkhorn's iteration. They only guide the first tree,
// so nothing here can make a distance wrong.
#pragma once

#include "kernels/emd/grid.hpp"

namespace jetsmith::JETSMITH_ISA::transport {

class Sinkhorn {
 public:
  /// For each node, what to add to its costs, as a share of their range: from 0 to 1.
  const float* surcharges(const QuickGrid& grid, double beta);

 private:
  void fill_kernel(const QuickGrid& grid, float blur);
  void iterate(int rounds);
  void sharpen();
  void scale_rows();
  void scale_columns(bool overshoot);
  void take_logarithms(float blur);

  Buffer<float> kernels_, nodes_;
  int rows_ = 0, stride_ = 0;
  float *kernel_ = nullptr, *weight_ = nullptr, *scaling_ = nullptr;
};

}  // namespace jetsmith::JETSMITH_ISA::transport
