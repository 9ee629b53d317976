// Takes one event after another through the detector.
#pragma once

#include <jetsmith/detector.hpp>

#include "calorimeter.hpp"
#include "collision.hpp"
#include "tracker.hpp"

namespace jetsmith::detector {

/// One thread's detector, with its scratch space.
class Simulator {
 public:
  Simulator(const Card& card, const Truth& minimum_bias);

  /// Appends one event to `output`.
  void run(const Truth& truth, std::size_t event, const Random& random, Events& output);

 private:
  /// How the loaded collision relates to the hard one.
  enum class Origin { hard, near_pileup, removable_pileup };

  int overlay_pileup(const Random& event, std::vector<V0>& v0s);
  void add_collision(Origin origin, const Random& random, std::vector<V0>& v0s);
  [[nodiscard]] bool reaches_detector(int row) const;
  void add_particle(int row, Origin origin, const Random& random);
  [[nodiscard]] bool leaves_track(int row) const;
  void reconstruct(const Random& random, Events& output);

  const Card& card_;
  const Truth& minimum_bias_;
  Cylinder ecal_face_, hcal_face_;
  TrackMaker track_maker_;
  TowerGrid ecal_, hcal_;

  Collision collision_;
  Vector primary_vertex_;
  std::vector<Deposit> ecal_deposits_, hcal_deposits_;
  std::vector<Track> tracks_;
  std::vector<Object> flow_, removed_, towers_;
};

}  // namespace jetsmith::detector
