#include "collision.hpp"

#include <jetsmith/particles.hpp>

namespace jetsmith::detector {
namespace {

constexpr int kBeam = 4;
constexpr int kLongestDecayChain = 64;  // also ends the walk through a record with a loop
constexpr double kKShortDecayLengthPerGeV = 26.84 / 0.497611;  // cτ / m
constexpr double kImpossibleLifetimes = 25;
constexpr double kLargestValue = 1e15;  // in GeV or mm

}  // namespace

void Collision::load(const Truth& truth, std::size_t event, const Placement& placement) {
  truth_ = &truth;
  event_ = event;
  begin_ = truth.offsets[event];
  placement_ = placement;
  offset_ = {};
  const std::int64_t rows = truth.offsets[event + 1] - truth.offsets[event];
  if (rows > kMaxParticles) {
    throw std::invalid_argument("a generator record has " + std::to_string(rows) +
                                " entries; the limit is " + std::to_string(kMaxParticles));
  }
  first_child_.assign(rows, -1);
  next_sibling_.assign(rows, -1);
  for (int row = size() - 1; row >= 0; --row) {
    const int parent = mother(row);
    if (parent < -1 || parent >= size()) throw BadRecord(event, row, BadRecord::Fault::bad_mother);
    if (parent >= 0) {
      next_sibling_[row] = first_child_[parent];
      first_child_[parent] = row;
    }
    if (status(row) != kStable && status(row) != kDecayed) continue;
    double total = 0;
    for (const auto& column :
         {truth.px, truth.py, truth.pz, truth.mass, truth.charge, truth.vx, truth.vy, truth.vz}) {
      total += std::abs(column[begin_ + row]);
    }
    if (!(total < kLargestValue)) throw BadRecord(event, row, BadRecord::Fault::not_finite);
  }
}

Vector Collision::primary_vertex() const {
  for (int row = 0; row < size(); ++row) {
    if (status(row) <= kDecayed || status(row) == kBeam) continue;
    if (std::isfinite(vertex(row).length())) return vertex(row);
  }
  return {};
}

void Collision::move_to(const Vector& target) {
  offset_ = {};
  offset_ = primary_vertex() - target;
}

bool Collision::stayed_inside(int row, const Cylinder& cylinder) const {
  for (int step = 0; step < kLongestDecayChain; ++step) {
    if (!is_inside(vertex(row), cylinder)) return false;
    row = mother(row);
    if (row < 0 || status(row) != kDecayed) break;
  }
  return true;
}

void Collision::check_decays(const Cylinder& tracker) const {
  for (int row = 0; row < size(); ++row) {
    if (code(row) != pdg::kKShort || momentum(row).transverse_squared() == 0) continue;
    const int child = first_child(row);
    if (status(row) == kDecayed) {
      if (child >= 0 && (code(child) == pdg::kKShort || vertex(child) != vertex(row))) continue;
      throw BadRecord(event_, row, BadRecord::Fault::no_decay_vertex);
    }
    if (status(row) != kStable) continue;
    // A generator may leave undecayed those that get out of the tracker, but this one could not.
    const Flight exit = fly_straight({vertex(row), momentum(row)}, tracker);
    const double lifetimes = exit.path / (kKShortDecayLengthPerGeV * momentum(row).transverse());
    if (lifetimes > kImpossibleLifetimes) {
      throw BadRecord(event_, row, BadRecord::Fault::not_decayed);
    }
  }
}

}  // namespace jetsmith::detector
