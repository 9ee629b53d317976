// Every observable, defined once. Python, analysis files, taggers and the docs read this table.
#include "kernels/observables/jet.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

using Options = const Observable&;

double ratio(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : kNaN;
}

double power(double base, double exponent) {
  return exponent == 1 ? base : std::pow(base, exponent);
}

double cube(double x) { return x * x * x; }

double ptd_squared(Jet& jet) {
  const Momenta& particles = jet.particles();
  const double squares = pt_weighted_sum(particles, [&](int i) { return load(particles.pt + i); });
  return squares / jet.scalar_pt() / jet.scalar_pt();
}

/// Σ (pT / scale)^κ · term(i).
template <class Term>
double weighted_sum(const Momenta& particles, double scale, double kappa, Term term) {
  Doubles sum{};
  for (int i = 0; i < particles.size; i += kLanes) {
    const Doubles z = load(particles.pt + i) / scale;
    sum += (kappa == 1 ? z : kappa == 0.5 ? sqrt(z) : pow(z, kappa)) * term(i);
  }
  return reduce_sum(sum);
}

double angularity(Jet& jet, double kappa, double beta, Axes axes) {
  const Momenta& particles = jet.particles();
  if (beta == 0) return weighted_sum(particles, jet.scalar_pt(), kappa, [](int) { return 1.0; });
  const Point axis = jet.axes(1, axes, beta).front();
  const auto angles = [&](int i) {
    return angle_power(squared_distances(particles, i, axis), beta);
  };
  return weighted_sum(particles, jet.scalar_pt(), kappa, angles) / power(jet.radius(), beta);
}

double jet_charge(Jet& jet, Options o) {
  const double* const charges = jet.charges();
  const double pt = jet.particles().sum().pt();
  if (pt == 0) return kNaN;
  return weighted_sum(jet.particles(), pt, o.kappa, [&](int i) { return load(charges + i); });
}

double charged_multiplicity(Jet& jet, Options) {
  const std::span charges(jet.charges(), jet.particles().size);
  return static_cast<double>(charges.size() - std::ranges::count(charges, 0.0));
}

double splitting_scale(Jet& jet, int n) {
  const Tree& tree = jet.kt_tree(Scheme::energy);
  if (n > std::ssize(tree.merges)) return 0;
  return kt_scale(tree, tree.parents(tree.nodes() - n));
}

double z_cut(Jet& jet, Options) {
  const double scale = splitting_scale(jet, 1);
  if (scale == 0) return 0;
  const Tree& tree = jet.kt_tree(Scheme::energy);
  return scale * scale / (scale * scale + tree[tree.nodes() - 1].momentum.mass_squared());
}

struct Entry {
  ObservableInfo info;
  double (*compute)(Jet&, Options);
  double if_empty = kNaN;
};

const Entry kCatalogue[] = {
    {{"multiplicity", "", "the number of constituents"},
     [](Jet& jet, Options) -> double { return jet.particles().size; },
     0},
    {{"charged_multiplicity", "charge", "the number of charged constituents"},
     charged_multiplicity,
     0},
    {{"n95", "radius",
      "the fewest pixels that hold 95% of the pT in 33 × 33 pixels of rapidity and φ, 2R wide "
      "around the pT centroid"},
     [](Jet& jet, Options) -> double { return jet.image_activity(); }},
    {{"ptd", "", "√(Σ z²)"}, [](Jet& jet, Options) { return std::sqrt(ptd_squared(jet)); }},
    {{"ptd_squared", "", "Σ z²"}, [](Jet& jet, Options) { return ptd_squared(jet); }},
    {{"tau", "n beta axes radius",
      "N-subjettiness, Σ z (ΔR / R)^β with ΔR to the nearest of n axes; 0 for at most n "
      "constituents"},
     [](Jet& jet, Options o) {
       return jet.subjettiness(o.n, o.axes, o.beta) / power(jet.radius(), o.beta);
     }},
    {{"tau_ratio", "n beta axes", "τ(n) / τ(n − 1)"},
     [](Jet& jet, Options o) {
       if (o.n < 2) return kNaN;
       return ratio(jet.subjettiness(o.n, o.axes, o.beta),
                    jet.subjettiness(o.n - 1, o.axes, o.beta));
     }},
    {{"ecf1", "", "Σ pT"}, [](Jet& jet, Options) { return jet.scalar_pt(); }, 0},
    {{"ecf2", "beta", "Σ pT pT′ ΔR^β over pairs"},
     [](Jet& jet, Options o) {
       return pair_correlation(jet.particles(), o.beta) * jet.scalar_pt() * jet.scalar_pt();
     },
     0},
    {{"ecf3", "beta", "Σ pT pT′ pT″ (ΔR ΔR′ ΔR″)^β over triples"},
     [](Jet& jet, Options o) { return jet.correlations(o.beta).triples * cube(jet.scalar_pt()); },
     0},
    {{"e2", "beta", "ECF2 / ECF1²"},
     [](Jet& jet, Options o) { return pair_correlation(jet.particles(), o.beta); }},
    {{"e3", "beta", "ECF3 / ECF1³"},
     [](Jet& jet, Options o) { return jet.correlations(o.beta).triples; }},
    {{"c2", "beta", "e3 / e2²"},
     [](Jet& jet, Options o) {
       const auto [e2, e3] = jet.correlations(o.beta);
       return ratio(e3, e2 * e2);
     }},
    {{"d2", "beta", "e3 / e2³"},
     [](Jet& jet, Options o) {
       const auto [e2, e3] = jet.correlations(o.beta);
       return ratio(e3, cube(e2));
     }},
    {{"sqrt_d", "n",
      "min(pT, pT′) ΔR of the kt merge from n + 1 to n subjets; 0 for at most n constituents"},
     [](Jet& jet, Options o) { return splitting_scale(jet, o.n); }},
    {{"z_cut", "", "d12 / (d12 + m²); 0 for one constituent"}, z_cut},
    {{"qw", "",
      "the least mass of two of the three exclusive kt subjets; 0 for fewer than three "
      "constituents"},
     [](Jet& jet, Options) { return jet.particles().size < 3 ? 0 : jet.least_pair_mass(); }},
    {{"ktdr", "",
      "ΔR in η and φ between the two exclusive kt subjets of radius 0.4; 0 for one constituent"},
     [](Jet& jet, Options) { return jet.kt_delta_r(); }},
    {{"planar_flow", "", "4 det I / (tr I)², with I = Σ p pᵀ / E across the jet's momentum"},
     [](Jet& jet, Options) { return jet.shapes().planar_flow; }},
    {{"a3", "", "Σ E (1 − cos θ)³ / (m sin² θ), with θ the angle to the jet's momentum"},
     [](Jet& jet, Options) { return jet.shapes().a3; }},
    {{"aplanarity", "", "1.5 × the least eigenvalue of Σ p pᵀ / Σ p² in the jet's rest frame"},
     [](Jet& jet, Options) { return jet.shapes().aplanarity; }},
    {{"fox_wolfram_r2", "",
      "Σ p p′ P₂(cos θ) / Σ p p′ over pairs of different constituents, in the jet's rest frame"},
     [](Jet& jet, Options) { return jet.shapes().fox_wolfram_r2; }},
    {{"angularity", "kappa beta axes radius", "Σ z^κ (ΔR / R)^β, with ΔR to a single axis"},
     [](Jet& jet, Options o) { return angularity(jet, o.kappa, o.beta, o.axes); }},
    {{"lha", "axes radius", "the Les Houches angularity: κ = 1, β = ½"},
     [](Jet& jet, Options o) { return angularity(jet, 1, 0.5, o.axes); }},
    {{"width", "axes radius", "the angularity with κ = 1, β = 1"},
     [](Jet& jet, Options o) { return angularity(jet, 1, 1, o.axes); }},
    {{"thrust", "axes radius", "the angularity with κ = 1, β = 2"},
     [](Jet& jet, Options o) { return angularity(jet, 1, 2, o.axes); }},
    {{"jet_charge", "kappa charge", "Σ q (pT / pT of the summed constituents)^κ"}, jet_charge},
    {{"htt_mass", "", "the mass of HEPTopTagger's candidate, if it passes the mass plane"},
     [](Jet& jet, Options) {
       return jet.top_candidate() ? jet.top_candidate()->momentum.mass() : kNaN;
     }},
    {{"htt_pt", "", "the pT of that candidate"},
     [](Jet& jet, Options) {
       return jet.top_candidate() ? jet.top_candidate()->momentum.pt() : kNaN;
     }},
    {{"htt_tag", "", "1 if its mass is from 140 to 210 GeV and its pT above 200 GeV, else 0"},
     [](Jet& jet, Options) -> double { return jet.top_candidate() && jet.top_candidate()->tagged; },
     0},
    {{"log_chi", "radius",
      "shower deconstruction's log-likelihood ratio of a top quark to a gluon"},
     [](Jet& jet, Options) { return jet.log_chi(); }},
};

const Entry& find_entry(const std::string& name, const JetProperties& properties) {
  const auto entry =
      std::ranges::find(kCatalogue, name, [](const Entry& e) { return e.info.name; });
  if (entry == std::end(kCatalogue)) throw std::invalid_argument("unknown observable " + name);
  const auto uses = [&](const char* what) { return entry->info.uses.find(what) != name.npos; };
  if (uses("radius") && !properties.radius) throw std::invalid_argument(name + " needs a radius");
  if (uses("charge") && !properties.charge) throw std::invalid_argument(name + " needs charges");
  return *entry;
}

}  // namespace

std::vector<ObservableInfo> observable_catalogue() {
  std::vector<ObservableInfo> catalogue;
  for (const Entry& entry : kCatalogue) catalogue.push_back(entry.info);
  return catalogue;
}

std::vector<std::vector<double>> observe(const ParticleLists& jets,
                                         std::span<const Observable> observables,
                                         const JetProperties& properties,
                                         const Execution& execution) {
  std::vector<const Entry*> entries;
  for (const Observable& observable : observables) {
    entries.push_back(&find_entry(observable.name, properties));
  }
  std::vector columns(entries.size(), std::vector<double>(jets.size()));
  for_each_in_batches<Jet>(jets, execution, [&](Jet& jet, Batch& batch, int i) {
    const bool empty = batch.particles(i).size == 0;
    jet.look_at(batch, i, properties);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      columns[k][batch.list(i)] =
          empty ? entries[k]->if_empty : entries[k]->compute(jet, observables[k]);
    }
  });
  return columns;
}

}  // namespace jetsmith::JETSMITH_ISA
