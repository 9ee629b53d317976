#include <jetsmith/ghosts.hpp>

#include "arrays.hpp"

using namespace jetsmith;
using namespace py::literals;

void bind_ghosts(py::module_& module) {
  module.def("add_ghosts",
             [](const Lists& events, const Lists& others, double scale, const Execution& how) {
               GhostedEvents made =
                   without_gil([&] { return add_ghosts(events.view, others.view, scale, how); });
               const py::dict columns(
                   "px"_a = to_numpy(std::move(made.px)), "py"_a = to_numpy(std::move(made.py)),
                   "pz"_a = to_numpy(std::move(made.pz)), "E"_a = to_numpy(std::move(made.energy)),
                   "ghost_row"_a = to_numpy(std::move(made.ghost_rows)));
               return py::make_tuple(to_numpy(std::move(made.offsets)), columns);
             });
}
