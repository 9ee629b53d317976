// One generator record, put in its place in the detector.
#pragma once

#include <jetsmith/detector.hpp>
#include <vector>

#include "propagation.hpp"

namespace jetsmith::detector {

namespace pdg {
inline constexpr int kElectron = 11, kMuon = 13, kPhoton = 22, kNeutralPion = 111, kKLong = 130,
                     kPion = 211, kKShort = 310, kKaon = 321, kProton = 2212, kLambda = 3122;
}

inline constexpr int kStable = 1, kDecayed = 2;

/// A pile-up collision is turned about the beam, perhaps mirrored in z, and moved.
struct Placement {
  double cos_turn = 1, sin_turn = 0, mirror = 1;
};

/// Rows count from the start of the event.
class Collision {
 public:
  /// Links mothers to children, and throws BadRecord for a row that makes no sense.
  void load(const Truth& truth, std::size_t event, const Placement& placement = {});

  /// Puts the primary vertex at `target`, wherever the generator had it.
  void move_to(const Vector& target);

  [[nodiscard]] int size() const { return static_cast<int>(first_child_.size()); }
  [[nodiscard]] int code(int row) const { return truth_->pdg_id[begin_ + row]; }
  [[nodiscard]] int status(int row) const { return truth_->status[begin_ + row]; }
  [[nodiscard]] int mother(int row) const { return truth_->mother[begin_ + row]; }
  [[nodiscard]] double mass(int row) const { return truth_->mass[begin_ + row]; }
  [[nodiscard]] double charge(int row) const { return truth_->charge[begin_ + row]; }
  /// −1 where there is none.
  [[nodiscard]] int first_child(int row) const { return first_child_[row]; }
  [[nodiscard]] int next_sibling(int row) const { return next_sibling_[row]; }

  [[nodiscard]] Vector momentum(int row) const {
    const std::size_t at = begin_ + row;
    return placed({truth_->px[at], truth_->py[at], truth_->pz[at]});
  }
  [[nodiscard]] Vector vertex(int row) const {
    const std::size_t at = begin_ + row;
    return placed({truth_->vx[at], truth_->vy[at], truth_->vz[at]}) - offset_;
  }

  /// Where the first parton was made; the origin in a record without partons.
  [[nodiscard]] Vector primary_vertex() const;

  /// Whether the particle and all its ancestors were made inside the cylinder.
  [[nodiscard]] bool stayed_inside(int row, const Cylinder& cylinder) const;

  /// Throws BadRecord if a K_S shows that decays in flight are missing from the record.
  void check_decays(const Cylinder& tracker) const;

 private:
  [[nodiscard]] Vector placed(const Vector& v) const {
    return {v.x * placement_.cos_turn - v.y * placement_.sin_turn,
            v.x * placement_.sin_turn + v.y * placement_.cos_turn, v.z * placement_.mirror};
  }

  const Truth* truth_ = nullptr;
  std::size_t event_ = 0, begin_ = 0;
  Placement placement_;
  Vector offset_;
  std::vector<int> first_child_, next_sibling_;
};

}  // namespace jetsmith::detector
