#include "kernels/momenta.hpp"

#include <mutex>
#include <numeric>

#include "parallel.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

// Inside these bounds no square or product of the kernels overflows. Ghosts of 1e-100 GeV fit.
constexpr double kLeastPtSquared = 1e-250;
constexpr double kMostMomentum = 1e20;
constexpr double kMostAzimuth = 1e5;

// What `Momenta::read` notes about each particle.
constexpr double kUsable = 0, kIgnored = 1, kInvalid = 2;

/// Turns one vector of particles into (px, py, pz, E) in place, and says which are usable.
JETSMITH_INLINE Doubles make_cartesian(Coordinates from, Doubles& x, Doubles& y, Doubles& z,
                                       Doubles& t) {
  const Doubles invalid = broadcast(kInvalid);
  const Doubles pt_squared = from.polar ? x * x : x * x + y * y;
  const Doubles pt = from.polar ? x : from.eta ? sqrt(pt_squared) : Doubles{};
  // Each input is tested as it came: later steps would clamp a NaN or an infinity away.
  Doubles verdict = abs(x) + abs(y) + abs(z) + abs(t) < kMostMomentum ? Doubles{} : invalid;
  if (from.polar) {
    verdict = ((x > 0.0) & (abs(y) < kMostAzimuth)) ? verdict : invalid;
    const auto [sine, cosine] = sin_cos(y);
    x = pt * cosine;
    y = pt * sine;
  }
  if (from.eta) {
    const Doubles growth = exp(abs(z));
    z = flip_sign(0.5 * pt * (growth - 1.0 / growth), z);
  }
  if (from.mass) {
    const Doubles mass = max(t, Doubles{});  // files hold slightly negative masses from rounding
    t = sqrt(pt_squared + z * z + mass * mass);
  }
  verdict = ((t > 0.0) & (t < kMostMomentum)) ? verdict : invalid;
  return pt_squared < kLeastPtSquared ? broadcast(kIgnored) : verdict;
}

}  // namespace

/// Leaves a verdict for each particle in `pt`, and returns whether all are usable.
bool Momenta::read(const ParticleLists& lists, std::size_t list) {
  size = lists.length(list);
  const int stride = padded(size) + kLanes;
  double* next = columns_.reserve(7 * stride);
  for (double** column : {&px, &py, &pz, &energy, &pt, &rapidity, &phi}) {
    *column = std::exchange(next, next + stride);
  }
  row = rows_.reserve(size);
  if (lists.index.empty()) {
    std::iota(row, row + size, lists.offsets[list]);
  } else {
    std::copy_n(lists.index.begin() + lists.offsets[list], size, row);
  }
  for (int k = 0; k < 4; ++k) gather(lists.momentum[k], row, size, px + k * stride);

  Doubles worst{};
  for (int i = 0; i < size; i += kLanes) {
    using JETSMITH_ISA::load;
    Doubles x = load(px + i), y = load(py + i), z = load(pz + i), t = load(energy + i);
    const Doubles verdict = make_cartesian(lists.coordinates, x, y, z, t);
    store(px + i, x);
    store(py + i, y);
    store(pz + i, z);
    store(energy + i, t);
    store(pt + i, verdict);
    worst = lane_numbers<double>() < static_cast<double>(size - i) ? max(worst, verdict) : worst;
  }
  return reduce_max(worst) == kUsable;
}

void Momenta::load(const ParticleLists& lists, std::size_t list) {
  if (read(lists, list)) return;
  int kept = 0;
  for (int i = 0; i < size; ++i) {
    if (pt[i] == kInvalid) throw InvalidParticle(list, i);
    if (pt[i] == kIgnored) continue;
    for (double* column : {px, py, pz, energy}) column[kept] = column[i];
    row[kept++] = row[i];
  }
  size = kept;
  for (double* column : {px, py, pz, energy}) store(column + size, Doubles{});
}

std::vector<int> Momenta::find_invalid(const ParticleLists& lists, std::size_t list) {
  std::vector<int> invalid;
  if (read(lists, list)) return invalid;
  for (int i = 0; i < size; ++i) {
    if (pt[i] == kInvalid) invalid.push_back(i);
  }
  return invalid;
}

void Momenta::locate() {
  using JETSMITH_ISA::load;
  const FourMomentum total = sum();
  phi_origin = total.pt_squared() > 0 ? atan2(broadcast(total.py), broadcast(total.px))[0] : 0.0;
  Doubles lowest{}, highest{}, most_forward{};
  for (int i = 0; i < size; i += kLanes) {
    const Positions at = positions_of(load(px + i), load(py + i), load(pz + i), load(energy + i),
                                      broadcast(phi_origin));
    const auto real = at.pt_squared > 0.0;
    const Doubles azimuth = real ? at.phi : Doubles{};
    store(pt + i, sqrt(at.pt_squared));
    store(rapidity + i, real ? at.rapidity : Doubles{});
    store(phi + i, azimuth);
    lowest = min(lowest, azimuth);
    highest = max(highest, azimuth);
    most_forward = max(most_forward, abs(load(rapidity + i)));
  }
  most_abs_rapidity = reduce_max(most_forward);
  wraps = reduce_max(highest) - reduce_min(lowest) > 0.99 * kPi;
}

std::vector<std::int64_t> find_invalid(const ParticleLists& lists, const Execution& execution) {
  const Blocks blocks{lists.size(), 64};
  std::vector<std::int64_t> positions;
  std::mutex mutex;
  run_tasks(blocks.count(), execution, [&](Tasks& tasks) {
    Momenta momenta;
    while (const auto block = tasks.next()) {
      for (std::size_t list = blocks.begin(*block); list < blocks.end(*block); ++list) {
        for (const int i : momenta.find_invalid(lists, list)) {
          const std::scoped_lock lock(mutex);
          positions.push_back(lists.offsets[list] + i);
        }
      }
    }
  });
  std::ranges::sort(positions);
  return positions;
}

}  // namespace jetsmith::JETSMITH_ISA
