#include <jetsmith/top_taggers.hpp>

#include "jets.hpp"

using namespace jetsmith;
using namespace py::literals;

namespace {

py::tuple find_candidates(const Lists& jets, const HepTopTagging& options, const Execution& how) {
  TopCandidates found = without_gil([&] { return hep_top_tagger(jets.view, options, how); });
  const auto flags = [](std::vector<std::uint8_t>& bytes) {
    return to_numpy(std::move(bytes)).attr("view")("bool");
  };
  const py::dict columns(
      "m12"_a = to_numpy(std::move(found.m12)), "m13"_a = to_numpy(std::move(found.m13)),
      "m23"_a = to_numpy(std::move(found.m23)), "w_mass"_a = to_numpy(std::move(found.w_mass)),
      "b_subjet"_a = to_numpy(std::move(found.b_subjet)),
      "passes_mass_plane"_a = py::object(flags(found.passes_mass_plane)),
      "tagged"_a = py::object(flags(found.tagged)));
  return py::make_tuple(to_python(std::move(found.jets), columns),
                        to_numpy(std::move(found.subjet_offsets)),
                        to_python(std::move(found.subjets)));
}

py::dict find_likelihoods(const Lists& jets, const Deconstruction& options, const Execution& how) {
  auto found = without_gil([&] { return deconstruct_showers(jets.view, options, how); });
  return py::dict("log_chi"_a = to_numpy(std::move(found.log_chi)),
                  "log_signal"_a = to_numpy(std::move(found.log_signal)),
                  "log_background"_a = to_numpy(std::move(found.log_background)),
                  "n_subjets"_a = to_numpy(std::move(found.n_subjets)));
}

}  // namespace

// Python sets only the options that it was given, so the defaults stand in the header alone.
void bind_top_taggers(py::module_& module) {
  py::class_<HepTopTagging>(module, "HepTopTagging")
      .def(py::init<>())
      .def_readwrite("mass_drop", &HepTopTagging::mass_drop)
      .def_readwrite("max_piece_mass", &HepTopTagging::max_piece_mass)
      .def_readwrite("stop_after_drop_only", &HepTopTagging::stop_after_drop_only)
      .def_readwrite("max_filter_radius", &HepTopTagging::max_filter_radius)
      .def_readwrite("n_filter", &HepTopTagging::n_filter)
      .def_readwrite("min_subjet_pt", &HepTopTagging::min_subjet_pt)
      .def_readwrite("max_subjet_abs_eta", &HepTopTagging::max_subjet_abs_eta)
      .def_readwrite("min_candidate_mass", &HepTopTagging::min_candidate_mass)
      .def_readwrite("max_candidate_mass", &HepTopTagging::max_candidate_mass)
      .def_readwrite("top_mass", &HepTopTagging::top_mass)
      .def_readwrite("w_mass", &HepTopTagging::w_mass)
      .def_readwrite("w_tolerance", &HepTopTagging::w_tolerance)
      .def_readwrite("min_mass", &HepTopTagging::min_mass)
      .def_readwrite("max_mass", &HepTopTagging::max_mass)
      .def_readwrite("min_pt", &HepTopTagging::min_pt);
  py::class_<Deconstruction>(module, "Deconstruction")
      .def(py::init<>())
      .def_readwrite("jet_radius", &Deconstruction::jet_radius)
      .def_readwrite("splitting_scale", &Deconstruction::splitting_scale)
      .def_readwrite("subjet_radius", &Deconstruction::subjet_radius)
      .def_readwrite("min_subjet_pt", &Deconstruction::min_subjet_pt)
      .def_readwrite("max_subjets", &Deconstruction::max_subjets)
      .def_readwrite("top_mass", &Deconstruction::top_mass)
      .def_readwrite("w_mass", &Deconstruction::w_mass)
      .def_readwrite("top_window", &Deconstruction::top_window)
      .def_readwrite("w_window", &Deconstruction::w_window);
  module.def("hep_top_tagger", &find_candidates);
  module.def("deconstruct_showers", &find_likelihoods);
}
