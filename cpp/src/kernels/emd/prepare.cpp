#include <jetsmith/emd.hpp>
#include <numeric>

#include "kernels/momenta.hpp"
#include "parallel.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

/// Prepares one jet after another, in the columns of a `Momenta`.
class Preparer {
 public:
  Preparer(const ParticleLists& lists, const emd::Preparation& options)
      : lists_(lists), options_(options) {}

  void prepare(std::size_t list, emd::Sample& sample) {
    emd::Sample::Jet& jet = sample.jets[list];
    jet_.load(lists_, list);
    if (jet_.size == 0) return;
    if (jet_.size > emd::kMaxSize) {
      throw std::invalid_argument("a jet holds " + std::to_string(jet_.size) +
                                  " particles; the limit for the EMD is " +
                                  std::to_string(emd::kMaxSize));
    }
    read_positions();
    total_pt_ = std::accumulate(jet_.pt, jet_.pt + jet_.size, 0.0);
    sort();
    jet.surrounds_beam = center();
    if (options_.rotate) rotate();
    write(list, sample);
  }

 private:
  /// Input that is already pT, φ or a rapidity is taken as it is, so coincident particles stay so.
  void read_positions() {
    const Coordinates given = lists_.coordinates;
    const auto copy = [&](int column, double* to) {
      gather(lists_.momentum[column], jet_.row, jet_.size, to);
    };
    for (int i = 0; i < jet_.size; i += kLanes) {
      const Positions at = positions_of(load(jet_.px + i), load(jet_.py + i), load(jet_.pz + i),
                                        load(jet_.energy + i), Doubles{});
      store(jet_.pt + i, sqrt(at.pt_squared));
      store(jet_.rapidity + i, at.rapidity);
      store(jet_.phi + i, at.phi);
    }
    if (given.polar) {
      copy(0, jet_.pt);
      copy(1, jet_.phi);
      wrap(jet_.phi);
    }
    if (given.eta && given.mass) {
      double *eta = jet_.pz, *mass = jet_.energy;
      copy(2, eta);
      copy(3, mass);
      for (int i = 0; i < jet_.size; ++i)
        jet_.rapidity[i] = mass[i] > 0 ? jet_.rapidity[i] : eta[i];
    }
  }

  void wrap(double* angles) const {
    for (double& angle : std::span(angles, jet_.size)) {
      if (std::abs(angle) > kPi) angle = std::remainder(angle, 2 * kPi);
    }
  }

  /// The pT-weighted mean of `value(i)`.
  [[nodiscard]] double mean(auto value) const {
    double sum = 0;
    for (int i = 0; i < jet_.size; ++i) sum += jet_.pt[i] * value(i);
    return sum / total_pt_;
  }

  /// Puts the offsets from the centroid in `dy` and `dphi`; returns whether they span half a turn.
  bool center() {
    const int hardest = order_.back().second;
    // From the hardest particle, a jet never meets the seam at ±π.
    for (int i = 0; i < jet_.size; i += kLanes) {
      store(dy() + i, load(jet_.rapidity + i) - jet_.rapidity[hardest]);
      store(dphi() + i, wrap_angle(load(jet_.phi + i) - jet_.phi[hardest]));
    }
    for (double* offsets : {dy(), dphi()}) {
      const double centroid = mean([&](int i) { return offsets[i]; });
      for (int i = 0; i < jet_.size; ++i) offsets[i] -= centroid;
    }
    const auto [low, high] = std::minmax_element(dphi(), dphi() + jet_.size);
    return *high - *low >= kPi;
  }

  /// Turns the principal axis onto φ, then reflects until both third moments are positive.
  void rotate() {
    double *y = dy(), *phi = dphi();
    const double angle = std::atan2(mean([&](int i) { return 2 * y[i] * phi[i]; }),
                                    mean([&](int i) { return phi[i] * phi[i] - y[i] * y[i]; })) /
                         2;
    const double sine = std::sin(angle), cosine = std::cos(angle);
    for (int i = 0; i < jet_.size; ++i) {
      const double along = cosine * phi[i] + sine * y[i];
      y[i] = cosine * y[i] - sine * phi[i];
      phi[i] = along;
    }
    for (double* x : {y, phi}) {
      if (mean([&](int i) { return x[i] * x[i] * x[i]; }) >= 0) continue;
      for (int i = 0; i < jet_.size; ++i) x[i] = -x[i];
    }
  }

  /// Soft particles first: each finds room at its best partner, and the hard ones take the rest.
  void sort() {
    order_.clear();
    for (int i = 0; i < jet_.size; ++i) order_.emplace_back(jet_.pt[i], i);
    std::ranges::sort(order_);
  }

  void write(std::size_t list, emd::Sample& sample) {
    emd::Sample::Jet& jet = sample.jets[list];
    jet.size = jet_.size;
    jet.total_pt = options_.total_pt.value_or(total_pt_);
    const double scale = jet.total_pt / total_pt_;
    const double* y = options_.center ? dy() : jet_.rapidity;
    double* phi = options_.center ? dphi() : jet_.phi;
    if (sample.periodic) wrap(phi);
    find_places(list);
    for (std::size_t to = jet.first; const auto& [pt, i] : order_) {
      sample.pt[to] = pt * scale;
      sample.rapidity[to] = y[i];
      sample.phi[to] = phi[i];
      sample.place[to++] = places_[i];
    }
    for (const auto& [box, values] : {std::pair(&jet.rapidity, y), {&jet.phi, phi}}) {
      const auto [low, high] = std::minmax_element(values, values + jet.size);
      *box = {*low, *high};
    }
  }

  /// Where each particle stood before those of zero pT were left out.
  void find_places(std::size_t list) {
    places_.clear();
    for (int place = 0; std::ssize(places_) < jet_.size; ++place) {
      if (lists_.row(lists_.offsets[list] + place) == jet_.row[places_.size()]) {
        places_.push_back(place);
      }
    }
  }

  // The Cartesian columns are free once the positions are known.
  double* dy() { return jet_.px; }
  double* dphi() { return jet_.py; }

  const ParticleLists& lists_;
  const emd::Preparation& options_;
  Momenta jet_;
  double total_pt_ = 0;
  std::vector<std::pair<double, int>> order_;
  std::vector<int> places_;
};

}  // namespace

emd::Sample emd_prepare(const ParticleLists& lists, const emd::Preparation& options,
                        const Execution& execution) {
  constexpr int padding = emd::Sample::kPadding;
  static_assert(padding % kLanesOf<float> == 0);
  emd::Sample sample;
  sample.periodic = !options.rotate;
  sample.jets.resize(lists.size());
  std::size_t length = 0;
  for (std::size_t list = 0; list < lists.size(); ++list) {
    sample.jets[list].first = length;
    length += (lists.length(list) + padding - 1) / padding * padding;
  }
  for (auto* column : {&sample.pt, &sample.rapidity, &sample.phi}) column->resize(length);
  sample.place.resize(length);

  const Blocks blocks{lists.size(), 256};
  run_tasks(blocks.count(), execution, [&](Tasks& tasks) {
    Preparer preparer(lists, options);
    while (const auto block = tasks.next()) {
      for (std::size_t list = blocks.begin(*block); list < blocks.end(*block); ++list) {
        preparer.prepare(list, sample);
      }
    }
  });
  return sample;
}

}  // namespace jetsmith::JETSMITH_ISA
