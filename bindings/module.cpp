#include <pybind11/pybind11.h>

namespace py = pybind11;

void bind_execution(py::module_& module);
void bind_particles(py::module_& module);
void bind_emd(py::module_ module);
void bind_detector(py::module_ module);

PYBIND11_MODULE(_core, module) {
  bind_execution(module);
  bind_particles(module);
  bind_emd(module.def_submodule("emd"));
  bind_detector(module.def_submodule("detector"));
}
