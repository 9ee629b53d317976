// A fast detector simulation: generator records in, tracks, towers and energy flow out.
#pragma once

#include <cstdint>
#include <jetsmith/detector_card.hpp>
#include <jetsmith/execution.hpp>
#include <jetsmith/four_momentum.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace jetsmith::detector {

/// Generator records: event i holds the rows offsets[i] to offsets[i + 1].
struct Truth {
  std::span<const std::int64_t> offsets;
  std::span<const double> px, py, pz, mass, charge;
  std::span<const double> vx, vy, vz;    ///< where each particle was made
  std::span<const std::int32_t> pdg_id;  ///< 0 for a particle that no detector sees
  std::span<const std::int32_t> status;  ///< 1 is stable, 2 decayed
  std::span<const std::int32_t> mother;  ///< a place in the same event, or −1

  [[nodiscard]] std::size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  /// Throws std::invalid_argument unless the offsets stay inside the columns.
  void check() const;
};

/// A track, a neutral deposit or a cluster. What does not apply to it is NaN.
struct Object {
  double pt = 0, eta = 0, phi = 0, mass = 0;
  float d0 = kNaN, dz = kNaN, d0_error = kNaN, dz_error = kNaN;
  float kaon_probability = kNaN;
  float em_fraction = kNaN;
  float isolation = kNaN;
  float charge = 0;
  std::int32_t pdg_id = 0;
  std::int32_t truth_index = -1;  ///< its main source in the record; −1 for pile-up
};

struct V0 {
  double pt = 0, eta = 0, phi = 0, mass = 0;
  double vx = 0, vy = 0, vz = 0, xy_error = 0, z_error = 0;
  std::int32_t pdg_id = 0;
  std::int32_t truth_index = -1;
};

/// One list for each event, hardest first.
template <class Item>
struct Collection {
  std::vector<std::int64_t> offsets = {0};
  std::vector<Item> items;
};

struct EventSummary {
  double met_pt = 0, met_phi = 0;
  std::int64_t pileup = 0;
};

struct Events {
  Collection<Object> particles, tracks, electrons, muons, photons;
  Collection<V0> v0s;
  std::vector<EventSummary> summaries;
};

/// A generator record that cannot be simulated.
class BadRecord : public std::invalid_argument {
 public:
  enum class Fault { not_finite, bad_mother, no_decay_vertex, not_decayed };
  BadRecord(std::size_t event, int particle, Fault fault)
      : std::invalid_argument("particle " + std::to_string(particle) + " of event " +
                              std::to_string(event) + " cannot be simulated"),
        event(event),
        particle(particle),
        fault(fault) {}
  std::size_t event;
  int particle;
  Fault fault;
};

/// Each event's result depends only on its record, its id, the seed, the card and `minimum_bias`,
/// from which its pile-up is drawn.
[[nodiscard]] Events simulate(const Truth& truth, std::span<const std::uint64_t> ids,
                              const Card& card, std::uint64_t seed, const Truth& minimum_bias = {},
                              const Execution& execution = {});

/// A uniform random number that decides the b-tag of jet number `jet` of an event.
[[nodiscard]] double tagging_number(std::uint64_t seed, std::uint64_t id, std::uint64_t jet);

}  // namespace jetsmith::detector
