#include <pybind11/native_enum.h>

#include <jetsmith/cluster.hpp>

#include "jets.hpp"

using namespace jetsmith;
using namespace py::literals;

namespace {

void bind_options(py::module_& module) {
  py::native_enum<Algorithm>(module, "Algorithm", "enum.Enum")
      .value("antikt", Algorithm::antikt)
      .value("kt", Algorithm::kt)
      .value("cambridge", Algorithm::cambridge)
      .value("ee_kt", Algorithm::ee_kt)
      .value("ee_antikt", Algorithm::ee_antikt)
      .value("ee_cambridge", Algorithm::ee_cambridge)
      .finalize();
  py::native_enum<Engine>(module, "Engine", "enum.Enum")
      .value("fastjet", Engine::fastjet)
      .value("native", Engine::native)
      .finalize();
  py::native_enum<AreaKind>(module, "AreaKind", "enum.Enum")
      .value("none", AreaKind::none)
      .value("active", AreaKind::active)
      .value("voronoi", AreaKind::voronoi)
      .finalize();
  py::class_<Grid>(module, "Grid")
      .def(py::init<double, double>(), "cell_size"_a, "max_abs_rapidity"_a)
      .def("check", &Grid::check);
  using Cut = std::optional<double>;
  py::class_<Clustering>(module, "Clustering")
      .def(py::init<Algorithm, double, Engine, double, double, std::optional<int>, Cut, Cut,
                    AreaKind, double, std::optional<Grid>>(),
           py::kw_only(), "algorithm"_a, "radius"_a, "engine"_a, "min_pt"_a, "max_abs_eta"_a,
           "n_jets"_a, "dcut"_a, "ycut"_a, "area"_a, "ghost_area"_a, "subtract_rho"_a)
      .def("check", &Clustering::check);
}

py::tuple cluster_events(const Lists& events, const Clustering& clustering,
                         const Execution& execution) {
  auto [offsets, jets] = without_gil([&] { return cluster(events.view, clustering, execution); });
  py::dict extra;
  if (clustering.area != AreaKind::none) extra["area"] = to_numpy(std::move(jets.area));
  if (clustering.subtract_rho) extra["pileup_density"] = to_numpy(std::move(jets.rho));
  return py::make_tuple(to_numpy(std::move(offsets)), to_python(std::move(jets), extra));
}

}  // namespace

void bind_cluster(py::module_& module) {
  bind_options(module);
  module.def("cluster", &cluster_events);
  module.def("sum_lists", [](const Lists& lists, const Execution& execution) {
    return to_python(without_gil([&] { return sum_lists(lists.view, execution); }));
  });
  module.def("median_densities", [](const Lists& events, const Grid& grid, const Execution& how) {
    return to_numpy(without_gil([&] { return median_densities(events.view, grid, how); }));
  });
  module.def("soft_killer", [](const Lists& events, const Grid& grid, const Execution& how) {
    auto [offsets, rows] = without_gil([&] { return soft_killer(events.view, grid, how); });
    return py::make_tuple(to_numpy(std::move(offsets)), to_numpy(std::move(rows)));
  });
}
