#include <jetsmith/execution.hpp>

#include "arrays.hpp"

using namespace jetsmith;

namespace {

constexpr std::array<std::string_view, 3> kNames{"baseline", "avx2", "avx512"};

std::vector<std::string_view> instruction_sets() {
  return {kNames.begin(), kNames.begin() + static_cast<int>(widest_instruction_set()) + 1};
}

Execution make_execution(int threads, const std::string& name) {
  const auto available = instruction_sets();
  const auto found = std::ranges::find(available, name);
  if (found == available.end()) throw std::invalid_argument("this processor has no " + name);
  const auto let_python_handle_signals = [] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  return {threads, static_cast<InstructionSet>(found - available.begin()),
          let_python_handle_signals};
}

}  // namespace

void bind_execution(py::module_& module) {
  module.def("instruction_sets", &instruction_sets);
  py::class_<Execution>(module, "Execution")
      .def(py::init(&make_execution), py::arg("threads"), py::arg("instruction_set"));
}
