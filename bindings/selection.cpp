#include <jetsmith/selection.hpp>

#include "arrays.hpp"

using namespace jetsmith;

namespace {

/// Offsets, pT, η and φ.
using ObjectArrays = std::tuple<Array<std::int64_t>, Array<double>, Array<double>, Array<double>>;

Objects view(const ObjectArrays& arrays) {
  return std::apply([](const auto&... array) { return Objects{as_span(array)...}; }, arrays);
}

}  // namespace

void bind_selection(py::module_& module) {
  module.def("select", [](const ObjectArrays& objects, double min_pt, double max_pt,
                          double min_abs_eta, double max_abs_eta, std::optional<int> leading) {
    const Selection cuts{min_pt, max_pt, min_abs_eta, max_abs_eta, leading};
    auto [offsets, rows] = without_gil([&] { return select(view(objects), cuts); });
    return py::make_tuple(to_numpy(std::move(offsets)), to_numpy(std::move(rows)));
  });
  module.def("match", [](const ObjectArrays& objects, const ObjectArrays& others,
                         double max_delta_r, bool unique) {
    return to_numpy(
        without_gil([&] { return match(view(objects), view(others), max_delta_r, unique); }));
  });
}
