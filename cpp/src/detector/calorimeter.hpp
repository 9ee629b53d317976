// Towers, and the energy flow that compares each tower with the tracks that point at it.
#pragma once

#include <jetsmith/detector.hpp>
#include <span>
#include <vector>

#include "random.hpp"
#include "tracker.hpp"

namespace jetsmith::detector {

enum class Layer { ecal, hcal };

/// What one particle leaves in one calorimeter.
struct Deposit {
  double energy, eta, phi;
  double fraction;  ///< of the particle's energy
  int track;        ///< −1 if it has none
  int truth_index;
};

/// One thread's calorimeter.
class TowerGrid {
 public:
  TowerGrid(const Calorimeter& calorimeter, Layer layer);

  /// Appends the neutral excesses to `neutrals`, and the towers to `towers` if that is given.
  /// The tracks of a tower without an excess are scaled to the best estimate of their energy.
  void measure(std::span<const Deposit> deposits, const Random& event, std::span<Track> tracks,
               std::vector<Object>& neutrals, std::vector<Object>* towers);

 private:
  struct Ring {
    double low, high;
    int cells, first_cell;
    double constant = 0, stochastic = 0, noise = 0;

    [[nodiscard]] double width(double energy) const {
      return std::sqrt((constant * constant * energy + stochastic * stochastic) * energy +
                       noise * noise);
    }
  };

  /// The largest of the deposits that it is offered.
  struct Source {
    double energy = 0;
    int truth_index = -1;

    void offer(const Deposit& deposit) {
      if (deposit.energy > energy) *this = {deposit.energy, deposit.truth_index};
    }
  };

  struct Tower {
    int ring, cell;
    double energy = 0, track_energy = 0, track_variance = 0, track_scale = 1;
    Source source = {}, untracked_source = {};
  };

  /// The place in `towers_`, or −1 outside the grid.
  int find_tower(double eta, double phi);
  void add_track(const Track& track, double fraction, Tower& tower) const;
  void read_out(Tower& tower, Random random, std::vector<Object>& neutrals,
                std::vector<Object>* towers) const;

  const Calorimeter& calorimeter_;
  Layer layer_;
  std::vector<Ring> rings_;          // in rising η
  std::vector<double> upper_edges_;  // of the rings
  std::vector<int> tower_of_cell_;   // all −1 between events
  std::vector<Tower> towers_;
  std::vector<std::pair<int, int>> tower_of_track_;
};

}  // namespace jetsmith::detector
