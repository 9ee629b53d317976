// Moves arrays between NumPy and the library without copying them.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <jetsmith/particles.hpp>
#include <memory>

namespace py = pybind11;

/// Copied only if it has another type, has gaps, or starts at an odd address.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast |
                                 int{py::detail::npy_api::NPY_ARRAY_ALIGNED_}>;

template <class T>
std::span<const T> as_span(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A NumPy array that takes over the vector's memory.
template <class T>
py::array_t<T> to_numpy(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  const std::vector<T>& kept = *owned.release();
  return py::array_t<T>(static_cast<py::ssize_t>(kept.size()), kept.data(), owner);
}

/// Calls `compute` with the GIL released.
template <class Compute>
auto without_gil(Compute compute) {
  const py::gil_scoped_release release;
  return compute();
}

/// Checked particle lists, with the arrays that they borrow from.
struct Lists {
  jetsmith::ParticleLists view;
  std::vector<py::array> owners;
};
