// A plain C++ analysis over FastJet and its contribs. It shares no code with jetsmith.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <deque>
#include <fastjet/ClusterSequenceArea.hh>
#include <fastjet/contrib/EnergyCorrelator.hh>
#include <fastjet/contrib/LundGenerator.hh>
#include <fastjet/contrib/Nsubjettiness.hh>
#include <fastjet/contrib/SoftDrop.hh>
#include <fastjet/contrib/SoftKiller.hh>
#include <fastjet/tools/Filter.hh>
#include <fastjet/tools/GridMedianBackgroundEstimator.hh>
#include <fastjet/tools/Subtractor.hh>

namespace py = pybind11;
using namespace fastjet;
using namespace fastjet::contrib;

namespace {

using Particles = std::vector<PseudoJet>;
using Values = std::vector<double>;
using Table = std::vector<Values>;

/// Joins all particles into one jet that lists them in their input order, which decides ties.
struct JoinInOrder : JetDefinition::Plugin {
  std::string description() const override { return "join"; }
  double R() const override { return 1.0; }
  void run_clustering(ClusterSequence& sequence) const override {
    int jet = static_cast<int>(sequence.n_particles()) - 1;
    for (int i = jet - 1; i >= 0; --i) sequence.plugin_record_ij_recombination(i, jet, 0.0, jet);
    sequence.plugin_record_iB_recombination(jet, 0.0);
  }
};

/// Events or jets, converted beforehand so that benchmarks time FastJet alone.
struct Sample {
  Sample(const py::array_t<std::int64_t>& counts, const py::array_t<double>& momenta) {
    ClusterSequence::set_fastjet_banner_stream(nullptr);
    LimitedWarning::set_default_stream(nullptr);
    const auto p = momenta.unchecked<2>();
    for (py::ssize_t list = 0, i = 0; list < counts.size(); ++list) {
      Particles& particles = lists.emplace_back();
      for (int k = 0; k < counts.at(list); ++k, ++i) {
        particles.emplace_back(p(i, 0), p(i, 1), p(i, 2), p(i, 3)).set_user_index(k);
      }
    }
  }

  /// Makes the events' anti-kt jets the ones to groom or observe, as in an analysis.
  void use_jets(double radius, double min_pt, double max_abs_eta) {
    for (const Particles& event : std::exchange(lists, {})) {
      const auto& sequence = sequences.emplace_back(event, JetDefinition(antikt_algorithm, radius));
      const Particles found = SelectorAbsEtaMax(max_abs_eta)(sequence.inclusive_jets(min_pt));
      std::ranges::copy(sorted_by_pt(found), std::back_inserter(joined));
    }
  }

  /// Each list as one jet, to groom or observe.
  const Particles& jets() {
    static const JoinInOrder plugin;
    while (joined.size() < lists.size()) {
      auto* const sequence = new ClusterSequence(lists[joined.size()], JetDefinition(&plugin));
      joined.push_back(sequence->inclusive_jets().front());
      sequence->delete_self_when_unused();
    }
    return joined;
  }

  std::vector<Particles> lists;
  std::deque<ClusterSequence> sequences;
  Particles joined;
};

JetDefinition definition(const std::string& algorithm, double radius, int strategy = Best) {
  if (algorithm == "ee_kt") return {ee_kt_algorithm};
  if (algorithm == "ee_antikt") return {ee_genkt_algorithm, radius, -1.0};
  if (algorithm == "ee_cambridge") return {ee_genkt_algorithm, radius, 0.0};
  const JetAlgorithm chosen = algorithm == "antikt" ? antikt_algorithm
                              : algorithm == "kt"   ? kt_algorithm
                                                    : cambridge_algorithm;
  return {chosen, radius, E_scheme, static_cast<Strategy>(strategy)};
}

Values kinematics(const PseudoJet& jet) {
  if (jet.pt() == 0) return {0, NAN, NAN, NAN, 0};
  return {jet.pt(), jet.eta(), jet.rap(), jet.phi_std(), std::max(jet.m(), 0.0)};
}

/// Jets with their constituents: per jet its list, its kinematics and its particles' places.
struct Found {
  void add(std::size_t list, const PseudoJet& jet, Values extra = {}) {
    lists.push_back(list);
    Values& row = values.emplace_back(kinematics(jet));
    row.insert(row.end(), extra.begin(), extra.end());
    const std::size_t before = places.size();
    for (const PseudoJet& particle : jet.constituents()) places.push_back(particle.user_index());
    std::sort(places.begin() + before, places.end());
    counts.push_back(places.size() - before);
  }

  std::vector<std::size_t> lists, counts;
  std::vector<int> places;
  Table values;
};

Found cluster(const Sample& events, const std::string& algorithm, double radius, double min_pt,
              int n_jets, double dcut, double ycut) {
  Found found;
  for (std::size_t i = 0; i < events.lists.size(); ++i) {
    const ClusterSequence sequence(events.lists[i], definition(algorithm, radius));
    const Particles jets = n_jets ? sequence.exclusive_jets_up_to(n_jets)
                           : dcut ? sequence.exclusive_jets(dcut)
                           : ycut ? sequence.exclusive_jets_ycut(ycut)
                                  : sequence.inclusive_jets(min_pt);
    for (const PseudoJet& jet : sorted_by_pt(jets)) found.add(i, jet);
  }
  return found;
}

/// Only the clustering and the jets' pT, with no constituents.
Values bare_cluster(const Sample& events, const std::string& algorithm, double radius,
                    double min_pt, int strategy) {
  const JetDefinition chosen = definition(algorithm, radius, strategy);
  Values pts;
  for (const Particles& event : events.lists) {
    const ClusterSequence sequence(event, chosen);
    for (const PseudoJet& jet : sorted_by_pt(sequence.inclusive_jets(min_pt)))
      pts.push_back(jet.pt());
  }
  return pts;
}

/// Subtracted jets, with their area and ρ.
Found subtract(const Sample& events, const std::string& algorithm, double radius, double min_pt,
               double max_abs_eta, double ghost_reach, double grid_reach, double cell_size) {
  const GhostedAreaSpec ghosts = GhostedAreaSpec(ghost_reach).with_fixed_seed({12345, 67890});
  const AreaDefinition area =
      ghost_reach > 0 ? AreaDefinition(active_area, ghosts) : AreaDefinition(VoronoiAreaSpec(1.0));
  GridMedianBackgroundEstimator estimator(grid_reach, cell_size);
  Subtractor subtractor(&estimator);
  subtractor.set_safe_mass();
  Found found;
  for (std::size_t i = 0; i < events.lists.size(); ++i) {
    const ClusterSequenceArea sequence(events.lists[i], definition(algorithm, radius), area);
    estimator.set_particles(events.lists[i]);
    const Selector cuts = SelectorPtMin(min_pt) && SelectorAbsEtaMax(max_abs_eta);
    const Particles jets = cuts(subtractor(sequence.inclusive_jets()));
    for (const PseudoJet& jet : sorted_by_pt(jets))
      found.add(i, jet, {jet.area(), estimator.rho()});
  }
  return found;
}

Found soft_killer(const Sample& events, double reach, double cell_size) {
  Found found;
  for (std::size_t i = 0; i < events.lists.size(); ++i) {
    found.add(i, join(SoftKiller(reach, cell_size)(events.lists[i])));
  }
  return found;
}

Filter trimmer(double radius, double min_fraction) {
  return {JetDefinition(kt_algorithm, radius), SelectorPtFractionMin(min_fraction)};
}

Found trim(Sample& sample, double radius, double min_fraction) {
  Found found;
  const Filter groom = trimmer(radius, min_fraction);
  for (const PseudoJet& jet : sample.jets()) found.add(found.lists.size(), groom(jet));
  return found;
}

Found soft_drop(Sample& sample, double z_cut, double beta, double radius) {
  Found found;
  const SoftDrop groom(beta, z_cut, radius);
  for (const PseudoJet& jet : sample.jets()) {
    const PseudoJet groomed = groom(jet);
    const auto& structure = groomed.structure_of<SoftDrop>();
    found.add(found.lists.size(), groomed,
              structure.has_substructure() ? Values{structure.symmetry(), structure.delta_R()}
                                           : Values{NAN, NAN});
  }
  return found;
}

template <class Function>
Values for_each_jet(Sample& sample, const Function& function) {
  Values values;
  for (const PseudoJet& jet : sample.jets()) values.push_back(function(jet));
  return values;
}

Values tau(Sample& sample, int n, const std::string& axes, double beta, double radius) {
  const NormalizedMeasure measure(beta, radius);
  if (axes == "wta_kt") return for_each_jet(sample, Nsubjettiness(n, WTA_KT_Axes(), measure));
  if (axes == "kt") return for_each_jet(sample, Nsubjettiness(n, KT_Axes(), measure));
  return for_each_jet(sample, Nsubjettiness(n, OnePass_KT_Axes(), measure));
}

Values correlation(Sample& sample, const std::string& name, double beta) {
  if (name == "c2") return for_each_jet(sample, EnergyCorrelatorC2(beta));
  if (name == "d2") return for_each_jet(sample, EnergyCorrelatorD2(beta));
  if (name[1] != 'c')
    return for_each_jet(sample, EnergyCorrelatorGeneralized(-1, name[1] - '0', beta));
  return for_each_jet(sample, EnergyCorrelator(name.back() - '0', beta));
}

Values splitting_scale(Sample& sample, int n) {
  return for_each_jet(sample, [n](const PseudoJet& jet) {
    const double radius = JetDefinition::max_allowable_R;
    const ClusterSequence sequence(jet.constituents(), JetDefinition(kt_algorithm, radius));
    return radius * std::sqrt(sequence.exclusive_dmerge(n));
  });
}

std::vector<Table> lund_planes(Sample& sample) {
  std::vector<Table> planes;
  for (const PseudoJet& jet : sample.jets()) {
    Table& plane = planes.emplace_back();
    for (const LundDeclustering& step : LundGenerator()(jet)) {
      plane.push_back({step.Delta(), step.kt(), step.z(), step.m(), step.psi()});
    }
  }
  return planes;
}

/// τ21, τ32, C2 and D2 from the contribs' classes of those names, as analyses write it.
struct FromRatioClasses {
  Values operator()(const PseudoJet& jet) const {
    return {tau21(jet), tau32(jet), c2(jet), d2(jet)};
  }

  NsubjettinessRatio tau21{2, 1, WTA_KT_Axes(), UnnormalizedMeasure(1.0)};
  NsubjettinessRatio tau32{3, 2, WTA_KT_Axes(), UnnormalizedMeasure(1.0)};
  EnergyCorrelatorC2 c2{1.0};
  EnergyCorrelatorD2 d2{1.0};
};

/// The same with each τ and each ECF computed only once.
struct FromSharedParts {
  Values operator()(const PseudoJet& jet) const {
    const double t1 = tau1(jet), t2 = tau2(jet), t3 = tau3(jet);
    const double e1 = ecf1(jet), e2 = ecf2(jet), e3 = ecf3(jet);
    return {t2 / t1, t3 / t2, e3 * e1 / (e2 * e2), e3 * std::pow(e1 / e2, 3)};
  }

  Nsubjettiness tau1{1, WTA_KT_Axes(), UnnormalizedMeasure(1.0)};
  Nsubjettiness tau2{2, WTA_KT_Axes(), UnnormalizedMeasure(1.0)};
  Nsubjettiness tau3{3, WTA_KT_Axes(), UnnormalizedMeasure(1.0)};
  EnergyCorrelator ecf1{1, 1.0}, ecf2{2, 1.0}, ecf3{3, 1.0};
};

/// The analysis of examples/substructure.toml. Per jet: pT, τ21, τ32, C2 and D2, the same five
/// after trimming, and the soft-drop pT.
template <class Observe>
Table main_job(const Sample& events) {
  const JetDefinition antikt(antikt_algorithm, 1.0);
  const Filter trim = trimmer(0.2, 0.05);
  const SoftDrop soft_drop(0.0, 0.1, 1.0);
  const Observe observe;
  Table rows;
  for (const Particles& event : events.lists) {
    const ClusterSequence sequence(event, antikt);
    const Particles jets = SelectorAbsEtaMax(2.0)(sequence.inclusive_jets(200));
    for (const PseudoJet& jet : sorted_by_pt(jets)) {
      Values& row = rows.emplace_back();
      for (const PseudoJet& version : {jet, trim(jet)}) {
        row.push_back(version.pt());
        std::ranges::copy(observe(version), std::back_inserter(row));
      }
      row.push_back(soft_drop(jet).pt());
    }
  }
  return rows;
}

}  // namespace

PYBIND11_MODULE(fastjet_reference, module) {
  using namespace py::literals;
  py::class_<Found>(module, "Found")
      .def_readonly("lists", &Found::lists)
      .def_readonly("counts", &Found::counts)
      .def_readonly("places", &Found::places)
      .def_readonly("values", &Found::values);
  py::class_<Sample>(module, "Sample")
      .def(py::init<const py::array_t<std::int64_t>&, const py::array_t<double>&>())
      .def("use_jets", &Sample::use_jets)
      .def("cluster", cluster, "algorithm"_a, "radius"_a = 1.0, "min_pt"_a = 0.0, "n_jets"_a = 0,
           "dcut"_a = 0.0, "ycut"_a = 0.0)
      .def("bare_cluster", bare_cluster)
      .def("subtract", subtract)
      .def("soft_killer", soft_killer)
      .def("trim", trim)
      .def("soft_drop", soft_drop)
      .def("trimmed_pt",
           [](Sample& sample, double radius, double min_fraction) {
             const Filter groom = trimmer(radius, min_fraction);
             return for_each_jet(sample, [&](const PseudoJet& jet) { return groom(jet).pt(); });
           })
      .def("soft_dropped_pt",
           [](Sample& sample, double z_cut, double beta) {
             const SoftDrop groom(beta, z_cut);
             return for_each_jet(sample, [&](const PseudoJet& jet) { return groom(jet).pt(); });
           })
      .def("tau", tau)
      .def("correlation", correlation)
      .def("splitting_scale", splitting_scale)
      .def("lund_planes", lund_planes)
      .def("main_job", main_job<FromRatioClasses>)
      .def("main_job_sharing_parts", main_job<FromSharedParts>);
  module.attr("STRATEGIES") = std::map<std::string, int>{{"Best", Best},
                                                         {"N2Plain", N2Plain},
                                                         {"N2Tiled", N2Tiled},
                                                         {"N2MinHeapTiled", N2MinHeapTiled},
                                                         {"N2MHTLazy9", N2MHTLazy9},
                                                         {"N2MHTLazy25", N2MHTLazy25}};
}
