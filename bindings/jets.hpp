// Jets as Python gets them: offsets, rows, and the columns by name.
#pragma once

#include <jetsmith/jets.hpp>

#include "arrays.hpp"

inline py::tuple to_python(jetsmith::Jets&& jets, py::dict extra_columns = {}) {
  using namespace py::literals;
  py::dict columns("pt"_a = to_numpy(std::move(jets.pt)), "eta"_a = to_numpy(std::move(jets.eta)),
                   "rapidity"_a = to_numpy(std::move(jets.rapidity)),
                   "phi"_a = to_numpy(std::move(jets.phi)),
                   "mass"_a = to_numpy(std::move(jets.mass)), **extra_columns);
  return py::make_tuple(to_numpy(std::move(jets.offsets)), to_numpy(std::move(jets.rows)), columns);
}
