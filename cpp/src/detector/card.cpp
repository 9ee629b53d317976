#include <algorithm>
#include <jetsmith/detector.hpp>
#include <limits>

namespace jetsmith::detector {
namespace {

constexpr std::int64_t kMaxTowers = 10'000'000;

void require(bool holds, const char* problem) {
  if (!holds) throw std::invalid_argument(problem);
}

void check_table(const Efficiency& efficiency) {
  const auto fits = [&](const auto& row) { return row.size() == efficiency.min_pt.size(); };
  require(efficiency.values.size() == efficiency.max_abs_eta.size() &&
              std::ranges::all_of(efficiency.values, fits),
          "an efficiency needs one value for each bin in eta and pT");
}

void check_table(const Calorimeter& calorimeter) {
  require(calorimeter.phi_cells.size() == calorimeter.max_abs_eta.size(),
          "a calorimeter needs a number of cells for each ring");
  std::int64_t towers = 0;
  for (const int cells : calorimeter.phi_cells) {
    require(cells > 0, "a calorimeter ring needs at least one cell");
    towers += 2 * std::int64_t{cells};
  }
  require(towers <= kMaxTowers, "a calorimeter may have at most 10,000,000 towers");
}

}  // namespace

double Efficiency::at(double abs_eta, double pt) const {
  const auto row = std::ranges::lower_bound(max_abs_eta, abs_eta);
  const auto above = std::ranges::lower_bound(min_pt, pt);
  if (row == max_abs_eta.end() || above == min_pt.begin()) return 0;
  const double value = values[row - max_abs_eta.begin()][above - min_pt.begin() - 1];
  if (fall_rate == 0 || pt <= falls_above) return value;
  return value * std::exp(-fall_rate * (pt - falls_above));
}

void Card::check() const {
  for (const TrackResponse* response : {&tracker.hadron, &tracker.electron, &tracker.muon}) {
    check_table(response->efficiency);
    require(response->resolution.size() == response->max_abs_eta.size(),
            "a track resolution needs one width for each bin in eta");
  }
  for (const Isolation* kind : {&electrons, &muons, &photons}) check_table(kind->efficiency);
  check_table(ecal);
  check_table(hcal);
  require(pileup.mean >= 0 && pileup.mean <= 1000, "the mean pile-up must lie from 0 to 1000");
}

void Truth::check() const {
  const std::size_t rows = px.size();
  for (const std::size_t size :
       {py.size(), pz.size(), mass.size(), charge.size(), vx.size(), vy.size(), vz.size(),
        pdg_id.size(), status.size(), mother.size()}) {
    require(size == rows, "the columns of the generator record differ in length");
  }
  // This one integer has no absolute value.
  require(std::ranges::find(pdg_id, std::numeric_limits<std::int32_t>::min()) == pdg_id.end(),
          "the generator record has the PDG code -2147483648, which is no particle's");
  if (offsets.empty()) return;
  require(offsets.front() >= 0 && std::ranges::is_sorted(offsets) &&
              static_cast<std::size_t>(offsets.back()) <= rows,
          "the offsets of the generator record leave its columns");
}

}  // namespace jetsmith::detector
