// What a detector is made of and how well it measures. GeV, mm, tesla and radians.
#pragma once

#include <cmath>
#include <vector>

namespace jetsmith::detector {

/// A cylinder around the beam, centred on the origin.
struct Cylinder {
  double radius = 0, half_length = 0;
};

struct Solenoid {
  double field = 0;
  Cylinder volume;
};

/// constant ⊕ slope · x
struct Width {
  double constant = 0, slope = 0;

  [[nodiscard]] double at(double x) const {
    return std::sqrt(constant * constant + slope * slope * x * x);
  }
};

/// A step function of |η| and pT that is zero outside its bins. Bins are (low, high].
struct Efficiency {
  std::vector<double> max_abs_eta;
  std::vector<double> min_pt;
  std::vector<std::vector<double>> values;  ///< one row for each bin in |η|
  double falls_above = 0, fall_rate = 0;    ///< a factor exp(−rate · (pT − falls_above))

  [[nodiscard]] double at(double abs_eta, double pt) const;
};

struct TrackResponse {
  Efficiency efficiency;
  std::vector<double> max_abs_eta;
  std::vector<Width> resolution;  ///< σ(pT)/pT against pT, for each bin in |η|
};

struct Tracker {
  TrackResponse hadron, electron, muon;
  Width d0, dz;  ///< against 1/pT
};

/// σ(E) = (scale + curvature · (|η| − center)²) · (constant · E ⊕ stochastic · √E ⊕ noise)
struct EnergyResolution {
  double max_abs_eta = 0;
  double constant = 0, stochastic = 0, noise = 0;
  double scale = 1, curvature = 0, center = 0;
};

/// Rings of towers, the same on both sides of η = 0.
struct Calorimeter {
  std::vector<double> max_abs_eta;  ///< the outer edge of each ring
  std::vector<int> phi_cells;       ///< for each ring
  std::vector<EnergyResolution> resolution;
  double min_energy = 0, min_significance = 0;
};

/// Where a particle was made or decayed decides what it leaves. Disabled, the rules are Delphes'.
struct InFlight {
  bool enabled = false;
  double track_radius = 0, ecal_radius = 0, hcal_radius = 0;
};

/// K_S → π⁺π⁻ and Λ → pπ, seen as displaced vertices.
struct V0Finder {
  bool enabled = false;
  double k_short_efficiency = 0, lambda_efficiency = 0;
  double min_radius = 0, max_radius = 0, max_abs_eta = 0;
  Width xy, z;  ///< of the vertex, against its radius
  Width pt;     ///< σ(pT)/pT of each daughter, against pT
  Width angle;  ///< of each daughter, in η and in φ, against 1/pT
};

struct Identification {
  enum class Method { none, cherenkov, time_of_flight };
  Method method = Method::none;
  double refractive_index = 1;
  /// In mrad or ps. If zero, what separates K from π by `separation` σ at `momentum`.
  double resolution = 0;
  double separation = 0, momentum = 0;
};

struct PileUp {
  double mean = 0;
  double z_spread = 0;
  bool remove_tracks = false;
  double z_resolution = 0;  ///< tracks of collisions nearer than this to the hard one stay
};

struct Isolation {
  Efficiency efficiency;
  double cone = 0, min_pt = 0, max_ratio = 0;
};

/// Jets are scaled by √(1 + (constant − slope · |η|)² / pT).
struct JetEnergyScale {
  double constant = 0, slope = 0;

  [[nodiscard]] double at(double pt, double eta) const {
    const double loss = constant - slope * std::abs(eta);
    return std::sqrt(1 + loss * loss / pt);
  }
};

struct Card {
  Solenoid solenoid;
  Tracker tracker;
  Calorimeter ecal, hcal;
  InFlight in_flight;
  V0Finder v0;
  Identification identification;
  PileUp pileup;
  Isolation electrons, muons, photons;
  bool clusters = false;  ///< put out calorimeter clusters and muons, not energy flow
  double cluster_radius = 0;

  /// Throws std::invalid_argument unless the tables' sizes fit together.
  void check() const;
};

}  // namespace jetsmith::detector
