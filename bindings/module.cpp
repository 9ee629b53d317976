#include <pybind11/pybind11.h>

namespace py = pybind11;

void bind_execution(py::module_& module);
void bind_particles(py::module_& module);
void bind_cluster(py::module_& module);
void bind_groom(py::module_& module);
void bind_ghosts(py::module_& module);
void bind_hdbscan(py::module_& module);
void bind_observables(py::module_& module);
void bind_top_taggers(py::module_& module);
void bind_images(py::module_& module);
void bind_selection(py::module_& module);
void bind_emd(py::module_ module);
void bind_detector(py::module_ module);

PYBIND11_MODULE(_core, module) {
  bind_execution(module);
  bind_particles(module);
  bind_cluster(module);
  bind_groom(module);
  bind_ghosts(module);
  bind_hdbscan(module);
  bind_observables(module);
  bind_top_taggers(module);
  bind_images(module);
  bind_selection(module);
  bind_emd(module.def_submodule("emd"));
  bind_detector(module.def_submodule("detector"));
}
