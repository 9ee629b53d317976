#include <jetsmith/detector.hpp>

#include "arrays.hpp"

using namespace jetsmith;
using namespace jetsmith::detector;

namespace {

// The card comes as the validated `jetsmith.sim.Card`, whose tables have these attributes.
template <class T = double>
T get(const py::handle& table, const char* name) {
  return table.attr(name).cast<T>();
}

using Numbers = std::vector<double>;

Width read_width(const py::handle& table) { return {get(table, "constant"), get(table, "slope")}; }

Efficiency read_efficiency(const py::handle& table) {
  return {get<Numbers>(table, "max_abs_eta"), get<Numbers>(table, "min_pt"),
          get<std::vector<Numbers>>(table, "values"), get(table, "falls_above"),
          get(table, "fall_rate")};
}

TrackResponse read_response(const py::handle& table) {
  TrackResponse response{read_efficiency(table.attr("efficiency")), {}, {}};
  for (const py::handle band : table.attr("resolution")) {
    response.max_abs_eta.push_back(get(band, "max_abs_eta"));
    response.resolution.push_back(read_width(band));
  }
  return response;
}

Calorimeter read_calorimeter(const py::handle& table) {
  Calorimeter calorimeter{get<Numbers>(table, "ring_edges"),
                          get<std::vector<int>>(table, "ring_cells"),
                          {},
                          get(table, "min_energy"),
                          get(table, "min_significance")};
  for (const py::handle band : table.attr("resolution")) {
    calorimeter.resolution.push_back(
        {get(band, "max_abs_eta"), get(band, "constant"), get(band, "stochastic"),
         get(band, "noise"), get(band, "scale"), get(band, "curvature"), get(band, "center")});
  }
  return calorimeter;
}

V0Finder read_v0(const py::handle& table) {
  return {get<bool>(table, "enabled"),
          get(table, "k_short_efficiency"),
          get(table, "lambda_efficiency"),
          get(table, "min_radius"),
          get(table, "max_radius"),
          get(table, "max_abs_eta"),
          read_width(table.attr("xy_resolution")),
          read_width(table.attr("z_resolution")),
          read_width(table.attr("pt_resolution")),
          read_width(table.attr("angle_resolution"))};
}

Identification read_identification(const py::handle& table) {
  using enum Identification::Method;
  const auto method = get<std::string>(table, "method");
  return {method == "none"        ? none
          : method == "cherenkov" ? cherenkov
                                  : time_of_flight,
          get(table, "refractive_index"),
          get<std::optional<double>>(table, "resolution").value_or(0), get(table, "separation"),
          get(table, "momentum")};
}

Isolation read_isolation(const py::handle& table) {
  return {read_efficiency(table.attr("efficiency")), get(table, "cone"), get(table, "min_pt"),
          get(table, "max_ratio")};
}

Card read_card(const py::handle& card) {
  const py::object solenoid = card.attr("solenoid"), tracker = card.attr("tracker");
  const py::object in_flight = card.attr("in_flight"), pileup = card.attr("pileup");
  Card read{
      {get(solenoid, "field"), {get(solenoid, "radius"), get(solenoid, "half_length")}},
      {read_response(tracker.attr("hadron")), read_response(tracker.attr("electron")),
       read_response(tracker.attr("muon")), read_width(tracker.attr("d0_resolution")),
       read_width(tracker.attr("dz_resolution"))},
      read_calorimeter(card.attr("ecal")),
      read_calorimeter(card.attr("hcal")),
      {get<bool>(in_flight, "enabled"), get(in_flight, "track_radius"),
       get(in_flight, "ecal_radius"), get(in_flight, "hcal_radius")},
      read_v0(card.attr("v0")),
      read_identification(card.attr("identification")),
      {get(pileup, "mean"), get(pileup, "z_spread"), get<bool>(pileup, "remove_tracks"),
       get(pileup, "z_resolution")},
      read_isolation(card.attr("electrons")),
      read_isolation(card.attr("muons")),
      read_isolation(card.attr("photons")),
      get<std::string>(card, "inputs") == "clusters",
      get(card, "cluster_radius"),
  };
  read.check();
  return read;
}

/// Generator records, with the arrays that they borrow from.
struct Records {
  Truth view;
  std::vector<py::array> owners;

  template <class T>
  void borrow(std::span<const T>& column, const py::handle& values) {
    const auto array = py::cast<Array<T>>(values);
    owners.push_back(array);
    column = as_span(array);
  }

  explicit Records(const py::dict& columns) {
    if (columns.empty()) return;
    borrow(view.offsets, columns["offsets"]);
    borrow(view.px, columns["px"]);
    borrow(view.py, columns["py"]);
    borrow(view.pz, columns["pz"]);
    borrow(view.mass, columns["mass"]);
    borrow(view.charge, columns["charge"]);
    borrow(view.vx, columns["vx"]);
    borrow(view.vy, columns["vy"]);
    borrow(view.vz, columns["vz"]);
    borrow(view.pdg_id, columns["pdg_id"]);
    borrow(view.status, columns["status"]);
    borrow(view.mother, columns["mother"]);
  }
};

template <class Item>
py::tuple to_columns(Collection<Item>& collection) {
  return py::make_tuple(to_numpy(std::move(collection.offsets)),
                        to_numpy(std::move(collection.items)));
}

py::tuple run(const py::dict& truth, const Array<std::uint64_t>& ids, const Card& card,
              std::uint64_t seed, const py::dict& minimum_bias, const Execution& execution) {
  const Records hard(truth), pool(minimum_bias);
  Events events = without_gil(
      [&] { return simulate(hard.view, as_span(ids), card, seed, pool.view, execution); });
  py::dict collections;
  collections["particles"] = to_columns(events.particles);
  collections["tracks"] = to_columns(events.tracks);
  collections["electrons"] = to_columns(events.electrons);
  collections["muons"] = to_columns(events.muons);
  collections["photons"] = to_columns(events.photons);
  collections["v0s"] = to_columns(events.v0s);
  return py::make_tuple(collections, to_numpy(std::move(events.summaries)));
}

void register_bad_record(py::module_& module) {
  static const py::handle type =
      py::exception<BadRecord>(module, "BadRecord", PyExc_ValueError).release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const BadRecord& bad) {
      py::set_error(type, py::make_tuple(bad.event, bad.particle, static_cast<int>(bad.fault)));
    }
  });
}

}  // namespace

void bind_detector(py::module_ module) {
  PYBIND11_NUMPY_DTYPE(Object, pt, eta, phi, mass, d0, dz, d0_error, dz_error, kaon_probability,
                       em_fraction, isolation, charge, pdg_id, truth_index);
  PYBIND11_NUMPY_DTYPE(V0, pt, eta, phi, mass, vx, vy, vz, xy_error, z_error, pdg_id, truth_index);
  PYBIND11_NUMPY_DTYPE(EventSummary, met_pt, met_phi, pileup);
  register_bad_record(module);
  py::class_<Card>(module, "Card").def(py::init(&read_card));
  module.def("simulate", &run);
  module.def("tagging_numbers", py::vectorize(&tagging_number));
  module.def("jet_energy_scale",
             py::vectorize([](double pt, double eta, double constant, double slope) {
               return JetEnergyScale{constant, slope}.at(pt, eta);
             }));
}
