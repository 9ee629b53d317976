#include <jetsmith/hdbscan.hpp>

#include "arrays.hpp"

using namespace jetsmith;

void bind_hdbscan(py::module_& module) {
  module.def("hdbscan", [](const Array<std::int64_t>& offsets, const Array<double>& points,
                           int min_cluster_size, double epsilon, const Execution& how) {
    if (points.ndim() != 2) throw std::invalid_argument("points must have one row each");
    const int dimensions = static_cast<int>(std::min<py::ssize_t>(points.shape(1), INT_MAX));
    const PointSets sets{as_span(offsets), as_span(points), dimensions};
    return to_numpy(without_gil([&] { return hdbscan(sets, {min_cluster_size, epsilon}, how); }));
  });
}
