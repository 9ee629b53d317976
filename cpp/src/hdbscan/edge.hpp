#pragma once

namespace jetsmith {

/// A link of the minimum spanning tree between two points of one set.
struct Edge {
  int first, second;
  double length;
};

}  // namespace jetsmith
