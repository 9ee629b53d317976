#include "tracker.hpp"

#include <algorithm>
#include <array>

#include "collision.hpp"

namespace jetsmith::detector {
namespace {

struct Species {
  int positive_code;
  double mass;
};

constexpr Species kElectron{-pdg::kElectron, 0.00051099895}, kMuon{-pdg::kMuon, 0.1056583755};
constexpr Species kPion{pdg::kPion, 0.13957039}, kKaon{pdg::kKaon, 0.493677};
constexpr Species kProton{pdg::kProton, 0.938272088};
constexpr double kMillimetersPerPicosecond = 0.299792458;

void assign(const Species& species, Object& track) {
  track.pdg_id = track.charge > 0 ? species.positive_code : -species.positive_code;
  track.mass = species.mass;
}

double relative_resolution(const TrackResponse& response, double abs_eta, double pt) {
  const auto bin = std::ranges::lower_bound(response.max_abs_eta, abs_eta);
  if (bin == response.max_abs_eta.end()) return 0;
  return std::min(1.0, response.resolution[bin - response.max_abs_eta.begin()].at(pt));
}

}  // namespace

TrackMaker::TrackMaker(const Card& card)
    : card_(card), signal_width_(card.identification.resolution) {
  const Identification& identification = card.identification;
  if (identification.method == Identification::Method::none || signal_width_ > 0) return;
  const double length = card.solenoid.volume.radius;  // the shortest flight, so the worst case
  signal_width_ = std::abs(signal(kKaon.mass, identification.momentum, length) -
                           signal(kPion.mass, identification.momentum, length)) /
                  identification.separation;
  if (!(signal_width_ > 0)) {
    throw std::invalid_argument("identification: a pion of this momentum gives no Cherenkov light");
  }
}

std::optional<Track> TrackMaker::measure(const Crossing& particle, Random random) const {
  const Tracker& tracker = card_.tracker;
  const bool is_electron = std::abs(particle.code) == pdg::kElectron;
  const bool is_muon = std::abs(particle.code) == pdg::kMuon;
  const TrackResponse& response = is_electron ? tracker.electron
                                  : is_muon   ? tracker.muon
                                              : tracker.hadron;
  const Vector& momentum = particle.start.momentum;
  const double pt = momentum.transverse(), abs_eta = std::abs(particle.exit_eta);
  if (random.uniform() >= response.efficiency.at(abs_eta, pt)) return std::nullopt;

  Track track{{}, momentum.length() / pt, relative_resolution(response, abs_eta, pt)};
  Object& object = track.object;
  const Perigee perigee = find_perigee(particle.start, particle.charge, card_.solenoid.field);
  object.pt = random.log_normal(pt, track.resolution);
  object.eta = momentum.eta();
  object.phi = perigee.phi;
  object.charge = particle.charge > 0 ? 1 : -1;
  // The errors follow the measured pT, or they would give the true one away.
  object.d0_error = static_cast<float>(tracker.d0.at(1 / object.pt));
  object.dz_error = static_cast<float>(tracker.dz.at(1 / object.pt));
  object.d0 = static_cast<float>(perigee.d0 + object.d0_error * random.normal());
  object.dz = static_cast<float>(perigee.z + object.dz_error * random.normal());
  assign(is_electron ? kElectron : is_muon ? kMuon : kPion, object);
  if (!is_electron && !is_muon && card_.identification.method != Identification::Method::none) {
    identify(particle, random, object);
  }
  return track;
}

double TrackMaker::signal(double mass, double momentum, double length) const {
  const double inverse_speed = std::sqrt(1 + mass * mass / (momentum * momentum));
  if (card_.identification.method == Identification::Method::time_of_flight) {
    return length * inverse_speed / kMillimetersPerPicosecond;
  }
  return 1000 * std::acos(std::min(1.0, inverse_speed / card_.identification.refractive_index));
}

/// Takes the species whose expected signal is nearest; where they are alike, the pion.
void TrackMaker::identify(const Crossing& particle, Random& random, Object& track) const {
  constexpr std::array kCandidates{kPion, kKaon, kProton};
  const double momentum = particle.start.momentum.length();
  const double length = particle.path * momentum / particle.start.momentum.transverse();
  const double measured = signal(particle.mass, momentum, length) + signal_width_ * random.normal();
  std::array<double, kCandidates.size()> chi2;
  std::ranges::transform(kCandidates, chi2.begin(), [&](const Species& species) {
    return std::pow((measured - signal(species.mass, momentum, length)) / signal_width_, 2);
  });
  const auto best = std::ranges::min_element(chi2);
  assign(kCandidates[best - chi2.begin()], track);
  double total = 0;
  for (const double value : chi2) total += std::exp((*best - value) / 2);
  track.kaon_probability = static_cast<float>(std::exp((*best - chi2[1]) / 2) / total);
}

}  // namespace jetsmith::detector
