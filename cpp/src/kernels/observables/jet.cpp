#include "kernels/observables/jet.hpp"

#include "deconstruction/histories.hpp"

namespace jetsmith::JETSMITH_ISA {

void Jet::look_at(Batch& batch, int i, const JetProperties& properties) {
  batch_ = &batch;
  member_ = i;
  properties_ = &properties;
  scalar_pt_ = JETSMITH_ISA::scalar_pt(particles());
  known_subjettiness_.clear();
  known_correlations_.clear();
  shapes_.reset();
  sought_top_ = false;
  if (i == 0) batch_has_ktdr_ = false;
}

const double* Jet::charges() {
  double* const charges = scratch_.reserve(padded(particles().size));
  gather(*properties_->charge, particles().row, particles().size, charges);
  return charges;
}

std::span<const Point> Jet::axes(int n, Axes kind, double beta) {
  const Tree& tree = kt_tree(kind == Axes::wta_kt ? Scheme::winner_take_all : Scheme::energy);
  tree.exclusive_nodes(n, nodes_);
  axes_.clear();
  for (const int node : nodes_) axes_.push_back({tree[node].rapidity, tree[node].phi});
  if (kind == Axes::one_pass_kt) minimise_axes(particles(), axes_, beta, scratch_);
  return axes_;
}

double Jet::subjettiness(int n, Axes kind, double beta) {
  if (n >= particles().size) return 0;
  for (const KnownSubjettiness& known : known_subjettiness_) {
    if (known.n == n && known.kind == kind && known.beta == beta) return known.value;
  }
  const double value = distance_to_axes(particles(), axes(n, kind, beta), beta) / scalar_pt_;
  return known_subjettiness_.emplace_back(KnownSubjettiness{n, kind, beta, value}).value;
}

Correlator::Sums Jet::correlations(double beta) {
  for (const auto& [its_beta, sums] : known_correlations_) {
    if (its_beta == beta) return sums;
  }
  return known_correlations_.emplace_back(beta, correlator_.sums(particles(), beta)).second;
}

double Jet::least_pair_mass() {
  const Tree& tree = kt_tree(Scheme::energy);
  tree.exclusive_nodes(3, nodes_);
  double least = kUnlimited;
  for (int k = 0; k < 3; ++k) {
    FourMomentum pair = tree[nodes_[k]].momentum;
    pair += tree[nodes_[(k + 1) % 3]].momentum;
    least = std::min(least, pair.mass_squared());
  }
  return std::sqrt(least);
}

double Jet::kt_delta_r() {
  if (!std::exchange(batch_has_ktdr_, true)) ktdr_.prepare(*batch_);
  return ktdr_.of(member_);
}

const Shapes& Jet::shapes() {
  if (!shapes_) shapes_ = shapes_of(particles());
  return *shapes_;
}

const TopCandidate* Jet::top_candidate() {
  static constexpr HepTopTagging kOptions;
  if (!std::exchange(sought_top_, true)) {
    top_candidate_ = top_tagger_.find(*batch_, member_, kOptions);
  }
  return top_candidate_ && top_candidate_->passes_mass_plane ? &*top_candidate_ : nullptr;
}

double Jet::log_chi() {
  const Deconstruction options{.jet_radius = radius()};
  const auto subjets = shower_subjets_.find(*batch_, member_, options);
  return subjets.size() < 3 ? kNaN : deconstruction::sum_histories(subjets, options).log_chi();
}

int Jet::image_activity() {
  constexpr int kPixels = 33;
  const Momenta& jet = particles();
  const Point center = centroid(jet, jet.rapidity);
  const double per_unit = kPixels / (2 * radius());
  image_.resize(kPixels * kPixels);  // all zero between jets
  nodes_.clear();
  for (int i = 0; i < jet.size; ++i) {
    const int row = pixel_of(jet.rapidity[i] - center.rapidity, kPixels, per_unit);
    const int column = pixel_of(jet.phi[i] - center.phi, kPixels, per_unit);
    if (row < 0 || column < 0) continue;
    double& pixel = image_[row * kPixels + column];
    if (pixel == 0) nodes_.push_back(row * kPixels + column);
    pixel += jet.pt[i];
  }
  lit_pixels_.clear();
  for (const int pixel : nodes_) lit_pixels_.push_back(std::exchange(image_[pixel], 0.0));

  // The allowance keeps a share of exactly 95% from depending on rounding.
  double missing = (0.95 - 1e-12) * std::reduce(lit_pixels_.begin(), lit_pixels_.end());
  std::ranges::sort(lit_pixels_, std::greater{});
  int count = 0;
  while (missing > 0 && count < std::ssize(lit_pixels_)) missing -= lit_pixels_[count++];
  return count;
}

}  // namespace jetsmith::JETSMITH_ISA
