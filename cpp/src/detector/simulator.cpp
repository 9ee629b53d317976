#include "simulator.hpp"

#include <algorithm>

#include "objects.hpp"
#include "v0.hpp"

namespace jetsmith::detector {
namespace {

constexpr double kLeastPtSquared = 1e-9;

struct Shares {
  double ecal, hcal;
};

Shares energy_shares(int code, bool in_flight) {
  switch (std::abs(code)) {
    case pdg::kElectron:
    case pdg::kPhoton:
    case pdg::kNeutralPion:
      return {1, 0};
    case pdg::kMuon:
      return {0, 0};
    case pdg::kKShort:
    case pdg::kLambda:
      // Delphes' stand-in for their decays to π⁰.
      return in_flight ? Shares{0, 1} : Shares{0.3, 0.7};
    default:
      return {0, 1};
  }
}

/// Mesons and baryons of the Standard Model, and muons.
bool interacts_before_decay(int code) {
  return std::abs(code) == pdg::kMuon || (std::abs(code) > 100 && std::abs(code) < 10000);
}

/// Hardest first: any other order would tell of the generator record.
template <class Item>
void close_event(Collection<Item>& collection) {
  std::sort(collection.items.begin() + collection.offsets.back(), collection.items.end(),
            [](const Item& first, const Item& second) { return first.pt > second.pt; });
  collection.offsets.push_back(static_cast<std::int64_t>(collection.items.size()));
}

void subtract_momenta(std::span<const Object> objects, Vector& missing) {
  for (const Object& object : objects) {
    missing.x -= object.pt * std::cos(object.phi);
    missing.y -= object.pt * std::sin(object.phi);
  }
}

}  // namespace

Simulator::Simulator(const Card& card, const Truth& minimum_bias)
    : card_(card),
      minimum_bias_(minimum_bias),
      ecal_face_(card.solenoid.volume),
      hcal_face_(card.solenoid.volume),
      track_maker_(card),
      ecal_(card.ecal, Layer::ecal),
      hcal_(card.hcal, Layer::hcal) {
  if (!card.in_flight.enabled) return;
  // The ECAL is as deep in the end caps as in the barrel.
  ecal_face_.radius = card.in_flight.ecal_radius;
  hcal_face_.radius = card.in_flight.hcal_radius;
  hcal_face_.half_length += hcal_face_.radius - ecal_face_.radius;
}

void Simulator::run(const Truth& truth, std::size_t event, const Random& random, Events& output) {
  ecal_deposits_.clear();
  hcal_deposits_.clear();
  tracks_.clear();
  collision_.load(truth, event);
  if (card_.in_flight.enabled || card_.v0.enabled) collision_.check_decays(card_.solenoid.volume);
  primary_vertex_ = collision_.primary_vertex();
  add_collision(Origin::hard, random, output.v0s.items);
  const int pileup = overlay_pileup(random, output.v0s.items);
  reconstruct(random, output);
  output.summaries.back().pileup = pileup;

  for (auto* objects :
       {&output.particles, &output.tracks, &output.electrons, &output.muons, &output.photons}) {
    close_event(*objects);
  }
  close_event(output.v0s);
}

int Simulator::overlay_pileup(const Random& event, std::vector<V0>& v0s) {
  const PileUp& pileup = card_.pileup;
  const int count = event.branch(Purpose::collision, 0).poisson(pileup.mean);
  for (int number = 1; number <= count; ++number) {
    Random random = event.branch(Purpose::collision, number);
    const std::size_t pool = minimum_bias_.size();
    const std::size_t pick = std::min(pool - 1, static_cast<std::size_t>(random.uniform() * pool));
    const double turn = 2 * kPi * random.uniform();
    const double mirror = random.uniform() < 0.5 ? 1 : -1;
    const double z = pileup.z_spread * random.normal();
    collision_.load(minimum_bias_, pick, {std::cos(turn), std::sin(turn), mirror});
    collision_.move_to({primary_vertex_.x, primary_vertex_.y, z});
    const bool is_resolved = std::abs(z - primary_vertex_.z) > pileup.z_resolution;
    add_collision(
        pileup.remove_tracks && is_resolved ? Origin::removable_pileup : Origin::near_pileup,
        random, v0s);
  }
  return count;
}

void Simulator::add_collision(Origin origin, const Random& random, std::vector<V0>& v0s) {
  const bool finds_v0s = card_.v0.enabled && origin != Origin::removable_pileup;
  for (int row = 0; row < collision_.size(); ++row) {
    if (reaches_detector(row)) {
      add_particle(row, origin, random);
    } else if (finds_v0s && collision_.status(row) == kDecayed && is_v0(collision_.code(row))) {
      auto v0 = reconstruct_v0(collision_, row, card_, random.branch(Purpose::v0, row));
      if (!v0) continue;
      if (origin != Origin::hard) v0->truth_index = -1;
      v0s.push_back(*v0);
    }
  }
}

/// Made before the HCAL, and still there at its face; or, by Delphes' rules, made in the field.
bool Simulator::reaches_detector(int row) const {
  const int code = collision_.code(row), status = collision_.status(row);
  if (code == 0 || (status != kStable && status != kDecayed)) return false;
  if (!card_.in_flight.enabled) {
    return status == kStable && is_inside(collision_.vertex(row), card_.solenoid.volume);
  }
  if (status == kDecayed) {
    const int child = collision_.first_child(row);
    if (child < 0 || !interacts_before_decay(code)) return false;
    if (is_inside(collision_.vertex(child), hcal_face_)) return false;
  }
  return collision_.stayed_inside(row, hcal_face_);
}

bool Simulator::leaves_track(int row) const {
  if (collision_.charge(row) == 0) return false;
  if (!card_.in_flight.enabled) return true;
  const int code = std::abs(collision_.code(row));
  const bool is_hyperon = code > 3000 && code < 4000;
  const Cylinder inner{card_.in_flight.track_radius, card_.solenoid.volume.half_length};
  return !is_hyperon && is_inside(collision_.vertex(row), inner);
}

void Simulator::add_particle(int row, Origin origin, const Random& random) {
  const Flight start{collision_.vertex(row), collision_.momentum(row)};
  if (start.momentum.transverse_squared() < kLeastPtSquared) return;
  const double charge = collision_.charge(row), mass = collision_.mass(row);
  const auto exit = fly(start, charge, card_.solenoid);
  if (!exit) return;
  const Vector impact = fly_straight(*exit, ecal_face_).position;
  const double eta = impact.eta();
  const int code = collision_.code(row), truth_index = origin == Origin::hard ? row : -1;

  int track = -1;
  if (leaves_track(row)) {
    const Flight from_vertex{start.position - primary_vertex_, start.momentum};
    const Crossing crossing{from_vertex, eta, exit->path, mass, charge, code};
    if (auto found = track_maker_.measure(crossing, random.branch(Purpose::track, row))) {
      found->object.truth_index = truth_index;
      found->is_removed = origin == Origin::removable_pileup;
      track = static_cast<int>(tracks_.size());
      tracks_.push_back(*found);
    }
  }
  const double momentum = start.momentum.length();
  const double energy = std::sqrt(momentum * momentum + mass * mass), phi = impact.phi();
  const auto [ecal, hcal] = energy_shares(code, card_.in_flight.enabled);
  if (ecal > 0) ecal_deposits_.push_back({ecal * energy, eta, phi, ecal, track, truth_index});
  if (hcal > 0) hcal_deposits_.push_back({hcal * energy, eta, phi, hcal, track, truth_index});
}

void Simulator::reconstruct(const Random& random, Events& output) {
  for (const Track& track : tracks_) {
    if (!track.is_removed) output.tracks.items.push_back(track.object);
  }
  flow_.clear();
  removed_.clear();
  towers_.clear();
  std::vector<Object>* towers = card_.clusters ? &towers_ : nullptr;
  ecal_.measure(ecal_deposits_, random, tracks_, flow_, towers);
  hcal_.measure(hcal_deposits_, random, tracks_, flow_, towers);
  for (const Track& track : tracks_) (track.is_removed ? removed_ : flow_).push_back(track.object);

  select_isolated(flow_, removed_, pdg::kElectron, card_.electrons, random, output.electrons.items);
  select_isolated(flow_, removed_, pdg::kMuon, card_.muons, random, output.muons.items);
  select_isolated(flow_, removed_, pdg::kPhoton, card_.photons, random, output.photons.items);

  std::vector<Object>& particles = output.particles.items;
  Vector missing;
  if (card_.clusters) {
    make_clusters(towers_, card_.cluster_radius, particles);
    std::ranges::copy_if(flow_, std::back_inserter(particles), [](const Object& object) {
      return std::abs(object.pdg_id) == pdg::kMuon;
    });
  } else {
    particles.insert(particles.end(), flow_.begin(), flow_.end());
    subtract_momenta(removed_, missing);  // they balance the neutral pile-up, which stays
  }
  subtract_momenta(std::span(particles).subspan(output.particles.offsets.back()), missing);
  output.summaries.push_back({missing.transverse(), missing.phi()});
}

}  // namespace jetsmith::detector
