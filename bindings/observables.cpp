#include <pybind11/native_enum.h>

#include <jetsmith/observables.hpp>

#include "arrays.hpp"

using namespace jetsmith;
using namespace py::literals;

void bind_observables(py::module_& module) {
  py::native_enum<Axes>(module, "Axes", "enum.Enum")
      .value("wta_kt", Axes::wta_kt)
      .value("kt", Axes::kt)
      .value("one_pass_kt", Axes::one_pass_kt)
      .finalize();
  py::class_<Observable>(module, "Observable")
      .def(py::init<std::string, int, double, double, Axes>(), "name"_a, "n"_a, "beta"_a, "kappa"_a,
           "axes"_a);
  module.def("observable_catalogue", [] {
    py::list entries;
    for (const auto& [name, uses, definition] : observable_catalogue()) {
      entries.append(py::make_tuple(name, uses, definition));
    }
    return entries;
  });
  module.def("observe", [](const Lists& jets, const std::vector<Observable>& observables,
                           std::optional<double> radius, const std::optional<Array<double>>& charge,
                           const Execution& how) {
    JetProperties properties{radius};
    if (charge) properties.charge = as_span(*charge);
    py::list columns;
    for (auto& column :
         without_gil([&] { return observe(jets.view, observables, properties, how); })) {
      columns.append(to_numpy(std::move(column)));
    }
    return columns;
  });
}
