// Tracks: efficiency, resolution, impact parameters, and the identification of hadrons.
#pragma once

#include <jetsmith/detector.hpp>
#include <optional>

#include "propagation.hpp"
#include "random.hpp"

namespace jetsmith::detector {

struct Track {
  Object object;
  double cosh_eta = 1;
  double resolution = 0;    ///< σ(pT)/pT
  bool is_removed = false;  ///< as pile-up

  [[nodiscard]] double energy() const {
    const double momentum = object.pt * cosh_eta;
    return std::sqrt(momentum * momentum + object.mass * object.mass);
  }
};

/// A charged particle that has crossed the tracker.
struct Crossing {
  Flight start;  ///< relative to the primary vertex
  double exit_eta, path;
  double mass, charge;
  int code;
};

class TrackMaker {
 public:
  explicit TrackMaker(const Card& card);

  /// Nothing, if the track is lost.
  [[nodiscard]] std::optional<Track> measure(const Crossing& particle, Random random) const;

 private:
  /// The Cherenkov angle in mrad, or the time of flight in ps.
  [[nodiscard]] double signal(double mass, double momentum, double length) const;
  void identify(const Crossing& particle, Random& random, Object& track) const;

  const Card& card_;
  double signal_width_;
};

}  // namespace jetsmith::detector
