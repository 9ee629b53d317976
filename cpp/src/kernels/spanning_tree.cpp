// Prim's algorithm on all pairs. Up to some thousands of points it beats any spatial index.
#include <algorithm>
#include <limits>
#include <span>

#include "hdbscan/edge.hpp"
#include "parallel.hpp"
#include "simd/vector.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
constexpr int kCheckpointEvery = 1024;

/// The points that the tree has not reached, packed into columns. Spare lanes lie infinitely far.
class Outside {
 public:
  Outside(std::span<const double> points, int dimensions)
      : dimensions_(dimensions),
        size_(static_cast<int>(points.size()) / dimensions),
        stride_(padded(size_)),
        values_(static_cast<std::size_t>(stride_) * (dimensions + 3), kFar) {
    for (int i = 0; i < size_; ++i) {
      for (int axis = 0; axis < dimensions; ++axis) column(axis)[i] = points[i * dimensions + axis];
      number()[i] = i;
    }
  }

  [[nodiscard]] int size() const { return size_; }

  /// Tells every point of the tree's newest member, and returns the place of the one now nearest
  /// to the tree. Of equals it is the first, whatever the width of the vectors.
  int approach(int member, const double* position) {
    // A copy of the loop for the usual case keeps the position in registers.
    const double least =
        dimensions_ == 3 ? update(member, position, 3) : update(member, position, dimensions_);
    for (int i = 0;; i += kLanes) {
      if (const unsigned hits = lane_bits(load(gap() + i) == least)) {
        return i + std::countr_zero(hits);
      }
    }
  }

  /// Removes a point, and returns the edge from the tree to it.
  Edge take(int place) {
    const Edge edge{static_cast<int>(nearest()[place]), static_cast<int>(number()[place]),
                    std::sqrt(gap()[place])};
    remove(place);
    return edge;
  }

  void remove(int place) {
    --size_;
    for (int k = 0; k < dimensions_ + 3; ++k) {
      column(k)[place] = column(k)[size_];
      column(k)[size_] = kFar;
    }
  }

 private:
  JETSMITH_INLINE double update(int member, const double* __restrict position, int dimensions) {
    const double* axes = column(0);
    double *gaps = gap(), *nearests = nearest();
    const int size = size_, stride = stride_;
    const Doubles newest = broadcast<double>(member);
    Doubles least = broadcast(kFar);
    for (int i = 0; i < size; i += kLanes) {
      Doubles squared{};
#pragma GCC unroll 3
      for (int axis = 0; axis < dimensions; ++axis) {
        const Doubles difference = load(axes + axis * stride + i) - position[axis];
        squared += difference * difference;
      }
      const Doubles before = load(gaps + i), now = min(squared, before);
      store(nearests + i, squared < before ? newest : load(nearests + i));
      store(gaps + i, now);
      least = min(least, now);
    }
    return reduce_min(least);
  }

  double* column(int k) { return values_.data() + static_cast<std::size_t>(k) * stride_; }
  double* gap() { return column(dimensions_); }          // the squared distance to the tree
  double* nearest() { return column(dimensions_ + 1); }  // the member at that distance
  double* number() { return column(dimensions_ + 2); }

  int dimensions_, size_, stride_;
  std::vector<double> values_;
};

}  // namespace

std::vector<Edge> spanning_tree(std::span<const double> points, int dimensions, Tasks& tasks) {
  std::vector<Edge> edges;
  if (points.empty()) return edges;
  Outside outside(points, dimensions);
  outside.remove(0);
  edges.reserve(outside.size());
  for (int newest = 0; outside.size() > 0; newest = edges.back().second) {
    edges.push_back(outside.take(outside.approach(newest, &points[newest * dimensions])));
    if (edges.size() % kCheckpointEvery == 0) tasks.checkpoint();
  }
  return edges;
}

}  // namespace jetsmith::JETSMITH_ISA
