// One jet as its observables see it. What several of them share is computed once.
#pragma once

#include <jetsmith/observables.hpp>

#include "kernels/batches.hpp"
#include "kernels/observables/axes.hpp"
#include "kernels/observables/correlations.hpp"
#include "kernels/observables/ktdr.hpp"
#include "kernels/observables/shapes.hpp"
#include "kernels/top/hep_top.hpp"

namespace jetsmith::JETSMITH_ISA {

class Jet {
 public:
  /// Turns to member i of a batch, from 0 up. The other methods need it to have particles.
  void look_at(Batch& batch, int i, const JetProperties& properties);

  [[nodiscard]] const Momenta& particles() const { return batch_->particles(member_); }
  [[nodiscard]] double radius() const { return *properties_->radius; }
  [[nodiscard]] double scalar_pt() const { return scalar_pt_; }

  /// The particles' charges, padded like their momenta.
  const double* charges();

  /// The kt clustering of all the particles into one node.
  const Tree& kt_tree(Scheme scheme) {
    return batch_->tree(member_, {Algorithm::kt, kWholeJetRadius, scheme});
  }

  /// `n` axes, for n up to the number of particles. They hold until the next call.
  std::span<const Point> axes(int n, Axes kind, double beta);

  /// Σ z ΔR^β to the nearest of n axes: N-subjettiness before it is divided by R^β.
  double subjettiness(int n, Axes kind, double beta);

  Correlator::Sums correlations(double beta);

  /// The least mass of two of the three exclusive kt subjets, for at least three particles.
  double least_pair_mass();

  double kt_delta_r();
  const Shapes& shapes();

  /// HEPTopTagger's candidate if it passes the mass plane, or else null.
  const TopCandidate* top_candidate();
  double log_chi();

  /// The number of pixels that hold 95% of a 33 × 33 image over the jet's diameter.
  int image_activity();

 private:
  struct KnownSubjettiness {
    int n;
    Axes kind;
    double beta, value;
  };

  Batch* batch_ = nullptr;
  int member_ = 0;
  const JetProperties* properties_ = nullptr;
  double scalar_pt_ = 0;
  std::vector<KnownSubjettiness> known_subjettiness_;
  std::vector<std::pair<double, Correlator::Sums>> known_correlations_;  // by β
  std::optional<Shapes> shapes_;
  std::optional<TopCandidate> top_candidate_;
  bool batch_has_ktdr_ = false, sought_top_ = false;

  Correlator correlator_;
  KtDeltaR ktdr_;
  HepTopTagger top_tagger_;
  ShowerSubjets shower_subjets_;
  Buffer<double> scratch_;
  std::vector<int> nodes_;
  std::vector<Point> axes_;
  std::vector<double> image_, lit_pixels_;
};

}  // namespace jetsmith::JETSMITH_ISA
