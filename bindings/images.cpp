#include <pybind11/native_enum.h>

#include <jetsmith/images.hpp>

#include "arrays.hpp"

using namespace jetsmith;
using namespace py::literals;

void bind_images(py::module_& module) {
  py::native_enum<ImageCenter>(module, "ImageCenter", "enum.Enum")
      .value("centroid", ImageCenter::centroid)
      .value("axis", ImageCenter::axis)
      .finalize();
  py::native_enum<ImageNorm>(module, "ImageNorm", "enum.Enum")
      .value("none", ImageNorm::none)
      .value("sum", ImageNorm::sum)
      .value("jet_pt", ImageNorm::jet_pt)
      .finalize();
  py::class_<Imaging>(module, "Imaging")
      .def(py::init<int, double, int, ImageCenter, bool, bool, ImageNorm>(), py::kw_only(),
           "pixels"_a, "width"_a, "channels"_a, "center"_a, "rotate"_a, "flip"_a, "normalize"_a);
  module.def("draw_images", [](const Lists& jets, const Imaging& imaging,
                               const Array<std::uint32_t>& channel_bits, const Execution& how) {
    imaging.check();
    const auto shape =
        py::make_tuple(jets.view.size(), imaging.channels, imaging.pixels, imaging.pixels);
    Array<float> images = py::module_::import("numpy").attr("zeros")(shape, "float32");
    const std::span pixels(images.mutable_data(), static_cast<std::size_t>(images.size()));
    without_gil([&] { draw_images(jets.view, imaging, as_span(channel_bits), pixels, how); });
    return images;
  });
}
