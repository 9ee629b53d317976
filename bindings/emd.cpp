#include <pybind11/native_enum.h>

#include <jetsmith/emd.hpp>

#include "arrays.hpp"

using namespace jetsmith;
using namespace jetsmith::emd;

namespace {

/// The place, pT, rapidity and φ of each particle of one jet.
py::tuple particles_of(const Sample& sample, std::size_t number) {
  const Sample::Jet& jet = sample.jets.at(number);
  const auto copy = [&](const auto& column) {
    return py::array(jet.size, column.data() + jet.first);
  };
  return py::make_tuple(copy(sample.place), copy(sample.pt), copy(sample.rapidity),
                        copy(sample.phi));
}

void bind_sample(py::module_& module) {
  py::class_<Sample>(module, "Sample")
      .def("__len__", &Sample::size)
      .def("particles", &particles_of)
      .def("take", [](const Sample& sample,
                      const Array<std::int64_t>& numbers) { return sample.take(as_span(numbers)); })
      .def("surrounds_beam", [](const Sample& sample) {
        return std::ranges::any_of(sample.jets, &Sample::Jet::surrounds_beam);
      });
  module.def("prepare", [](const Lists& lists, bool center, bool rotate,
                           std::optional<double> total_pt, const Execution& execution) {
    return without_gil([&] { return prepare(lists.view, {center, rotate, total_pt}, execution); });
  });
}

void bind_comparison(py::module_& module) {
  py::native_enum<Pairing>(module, "Pairing", "enum.Enum")
      .value("aligned", Pairing::aligned)
      .value("between", Pairing::between)
      .value("within", Pairing::within)
      .finalize();
  const auto compare = [](const Sample& first, const Sample& second, Pairing pairing, double radius,
                          double beta) {
    return Comparison{first, second, pairing, {radius, beta}};
  };
  py::class_<Comparison>(module, "Comparison")
      .def(py::init(compare), py::keep_alive<1, 2>(), py::keep_alive<1, 3>());
}

py::array distances_of(const Comparison& comparison, const Execution& execution) {
  std::vector shape{comparison.first.size()};
  if (comparison.pairing != Pairing::aligned) shape.push_back(comparison.second.size());
  py::array_t<double> out(shape);
  const std::span values(out.mutable_data(), out.size());
  without_gil([&] { distances(comparison, values, execution); });
  return out;
}

using WeightArrays = std::pair<Array<double>, Array<std::int32_t>>;

py::tuple histogram_of(const Comparison& comparison, const Array<double>& edges,
                       const WeightArrays& first, const WeightArrays& second, int groups,
                       const Execution& execution) {
  const auto borrow = [](const WeightArrays& arrays) {
    return Weights{as_span(arrays.first), as_span(arrays.second)};
  };
  Histogram result = without_gil([&] {
    return histogram(comparison, as_span(edges), borrow(first), borrow(second), groups, execution);
  });
  return py::make_tuple(to_numpy(std::move(result.sums)), to_numpy(std::move(result.squares)),
                        to_numpy(std::move(result.by_group)));
}

}  // namespace

void bind_emd(py::module_ module) {
  bind_sample(module);
  bind_comparison(module);
  module.def("distances", &distances_of);
  module.def("histogram", &histogram_of);
  module.def("nearest", [](const Comparison& comparison, int count, const Execution& execution) {
    Neighbours found = without_gil([&] { return nearest(comparison, count, execution); });
    return py::make_tuple(to_numpy(std::move(found.index)), to_numpy(std::move(found.distance)));
  });
  module.def("plan", [](const Comparison& comparison, const Execution& execution) {
    Plan found = without_gil([&] { return plan(comparison, execution); });
    return py::make_tuple(found.distance, to_numpy(std::move(found.from)),
                          to_numpy(std::move(found.to)), to_numpy(std::move(found.pt)));
  });
}
