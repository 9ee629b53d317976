#include "arrays.hpp"

using namespace jetsmith;

namespace {

template <class T>
std::span<const T> borrow(const py::handle& values, Lists& lists) {
  const auto array = py::cast<Array<T>>(values);
  lists.owners.push_back(array);
  return as_span(array);
}

Lists make_lists(const py::array& offsets, const std::optional<py::array>& index,
                 const std::array<py::array, 4>& momentum, bool polar, bool eta, bool mass) {
  Lists lists;
  lists.view.offsets = borrow<std::int64_t>(offsets, lists);
  if (index) lists.view.index = borrow<std::int64_t>(*index, lists);
  for (std::size_t k = 0; k < momentum.size(); ++k) {
    const bool single = py::isinstance<py::array_t<float>>(momentum[k]);
    lists.view.momentum[k] = single ? Column(borrow<float>(momentum[k], lists))
                                    : Column(borrow<double>(momentum[k], lists));
  }
  lists.view.coordinates = {polar, eta, mass};
  lists.view.check();
  return lists;
}

void register_invalid_particle(py::module_& module) {
  static const py::handle type =
      py::exception<InvalidParticle>(module, "InvalidParticle", PyExc_ValueError).release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const InvalidParticle& error) {
      py::set_error(type, py::make_tuple(error.list, error.particle));
    }
  });
}

}  // namespace

void bind_particles(py::module_& module) {
  register_invalid_particle(module);
  py::class_<Lists>(module, "Lists")
      .def(py::init(&make_lists), py::arg("offsets"), py::arg("index"), py::arg("momentum"),
           py::kw_only(), py::arg("polar"), py::arg("eta"), py::arg("mass"));
  module.def("find_invalid", [](const Lists& lists, const Execution& execution) {
    return to_numpy(without_gil([&] { return find_invalid(lists.view, execution); }));
  });
}
