#include <jetsmith/groom.hpp>

#include "jets.hpp"

using namespace jetsmith;
using namespace py::literals;

void bind_groom(py::module_& module) {
  module.def(
      "trim", [](const Lists& jets, double radius, double min_fraction, const Execution& how) {
        return to_python(without_gil([&] { return trim(jets.view, {radius, min_fraction}, how); }));
      });
  module.def("soft_drop", [](const Lists& jets, double z_cut, double beta, double jet_radius,
                             const Execution& how) {
    auto [groomed, zg, rg] =
        without_gil([&] { return soft_drop(jets.view, {z_cut, beta, jet_radius}, how); });
    return to_python(std::move(groomed),
                     py::dict("zg"_a = to_numpy(std::move(zg)), "rg"_a = to_numpy(std::move(rg))));
  });
  module.def("primary_lund_planes", [](const Lists& jets, const Execution& how) {
    auto [offsets, delta_r, kt, z, mass, psi] =
        without_gil([&] { return primary_lund_planes(jets.view, how); });
    const py::dict columns("delta_r"_a = to_numpy(std::move(delta_r)),
                           "kt"_a = to_numpy(std::move(kt)), "z"_a = to_numpy(std::move(z)),
                           "mass"_a = to_numpy(std::move(mass)),
                           "psi"_a = to_numpy(std::move(psi)));
    return py::make_tuple(to_numpy(std::move(offsets)), columns);
  });
}
