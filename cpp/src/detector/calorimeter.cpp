#include "calorimeter.hpp"

#include <algorithm>

#include "collision.hpp"

namespace jetsmith::detector {
namespace {

/// std::lower_bound without its unpredictable branches, for a value not above the last edge.
int first_not_below(std::span<const double> edges, double value) {
  int first = 0;
  for (int count = static_cast<int>(edges.size()); count > 1; count -= count / 2) {
    first += (edges[first + count / 2 - 1] < value) * (count / 2);
  }
  return first;
}

}  // namespace

TowerGrid::TowerGrid(const Calorimeter& calorimeter, Layer layer)
    : calorimeter_(calorimeter), layer_(layer) {
  const int per_side = static_cast<int>(calorimeter.max_abs_eta.size());
  int cells = 0;
  for (int place = -per_side; place < per_side; ++place) {
    const int k = place < 0 ? -place - 1 : place;
    const double inner = k ? calorimeter.max_abs_eta[k - 1] : 0, outer = calorimeter.max_abs_eta[k];
    Ring ring{place < 0 ? -outer : inner, place < 0 ? -inner : outer, calorimeter.phi_cells[k],
              cells};
    const double center = (inner + outer) / 2;
    const auto band = std::ranges::find_if(calorimeter.resolution, [&](const auto& resolution) {
      return center <= resolution.max_abs_eta;
    });
    if (band != calorimeter.resolution.end()) {
      const double factor = band->scale + band->curvature * std::pow(center - band->center, 2);
      ring.constant = factor * band->constant;
      ring.stochastic = factor * band->stochastic;
      ring.noise = factor * band->noise;
    }
    rings_.push_back(ring);
    upper_edges_.push_back(ring.high);
    cells += ring.cells;
  }
  tower_of_cell_.assign(cells, -1);
}

void TowerGrid::measure(std::span<const Deposit> deposits, const Random& event,
                        std::span<Track> tracks, std::vector<Object>& neutrals,
                        std::vector<Object>* towers) {
  towers_.clear();
  tower_of_track_.clear();
  for (const Deposit& deposit : deposits) {
    const int place = find_tower(deposit.eta, deposit.phi);
    if (place < 0) continue;
    Tower& tower = towers_[place];
    tower.energy += deposit.energy;
    tower.source.offer(deposit);
    if (deposit.track < 0) {
      tower.untracked_source.offer(deposit);
    } else {
      add_track(tracks[deposit.track], deposit.fraction, tower);
      tower_of_track_.emplace_back(deposit.track, place);
    }
  }
  const Purpose purpose = layer_ == Layer::ecal ? Purpose::ecal : Purpose::hcal;
  for (Tower& tower : towers_) {
    const int cell = rings_[tower.ring].first_cell + tower.cell;
    tower_of_cell_[cell] = -1;
    read_out(tower, event.branch(purpose, cell), neutrals, towers);
  }
  for (const auto& [track, tower] : tower_of_track_) {
    tracks[track].object.pt *= towers_[tower].track_scale;
  }
}

int TowerGrid::find_tower(double eta, double phi) {
  if (rings_.empty() || !(eta > rings_.front().low && eta <= rings_.back().high)) return -1;
  const int place = first_not_below(upper_edges_, eta);
  const Ring& ring = rings_[place];
  const int above = static_cast<int>(std::ceil((phi + kPi) / (2 * kPi) * ring.cells));
  const int cell = above > 0 ? std::min(above, ring.cells) - 1 : ring.cells - 1;  // −π is π
  int& tower = tower_of_cell_[ring.first_cell + cell];
  if (tower < 0) {
    tower = static_cast<int>(towers_.size());
    towers_.push_back({place, cell});
  }
  return tower;
}

void TowerGrid::add_track(const Track& track, double fraction, Tower& tower) const {
  const double energy = track.energy();
  const bool tower_is_better = rings_[tower.ring].width(energy) < track.resolution * energy;
  const double width = track.resolution * (tower_is_better ? fraction * energy : energy);
  tower.track_energy += fraction * energy;
  tower.track_variance += width * width;
}

void TowerGrid::read_out(Tower& tower, Random random, std::vector<Object>& neutrals,
                         std::vector<Object>* towers) const {
  const Ring& ring = rings_[tower.ring];
  double energy = random.log_normal(tower.energy, ring.width(tower.energy) / tower.energy);
  const double width = ring.width(energy), variance = width * width;
  if (!(energy >= calorimeter_.min_energy && energy >= calorimeter_.min_significance * width)) {
    energy = 0;
  }
  const double excess = energy - tower.track_energy;
  const bool has_excess =
      excess > calorimeter_.min_energy &&
      excess > calorimeter_.min_significance * std::sqrt(tower.track_variance + variance);

  if (!has_excess && tower.track_energy > 0) {
    const double track_weight = tower.track_variance > 0 ? 1 / tower.track_variance : 0;
    const double tower_weight = variance > 0 ? 1 / variance : 0;
    // Perfect tracks have nothing to learn from the tower.
    if (track_weight > 0) {
      const double best = (track_weight * tower.track_energy + tower_weight * energy) /
                          (track_weight + tower_weight);
      tower.track_scale = best / tower.track_energy;
    }
  }
  if (!has_excess && !(towers && energy > 0)) return;

  Object object;
  object.eta = ring.low + (ring.high - ring.low) * random.uniform();
  object.phi = 2 * kPi * (tower.cell + random.uniform()) / ring.cells - kPi;
  object.pdg_id = layer_ == Layer::ecal ? pdg::kPhoton : pdg::kKLong;
  object.em_fraction = layer_ == Layer::ecal;
  const double cosh_eta = std::cosh(object.eta);
  const auto put_out = [&](std::vector<Object>& list, double amount, const Source& source) {
    object.pt = amount / cosh_eta;
    object.truth_index = source.truth_index;
    list.push_back(object);
  };
  if (towers) put_out(*towers, energy, tower.source);
  if (has_excess) {
    put_out(neutrals, excess,
            tower.untracked_source.energy > 0 ? tower.untracked_source : tower.source);
  }
}

}  // namespace jetsmith::detector
