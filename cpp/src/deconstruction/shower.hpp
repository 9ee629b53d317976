// The shower model: the weight of each step that a history can take.
#pragma once

#include <jetsmith/top_taggers.hpp>

namespace jetsmith::deconstruction {

/// The sum of some subjets: the momentum of the parton that they came from.
struct Branch {
  Branch() = default;
  explicit Branch(const FourMomentum& sum);

  FourMomentum momentum;
  double pt = 0, rapidity = 0, phi = 0, mass_squared = 0;
};

/// The other end of a colour dipole.
struct Partner {
  enum class Kind { massless, radiating_top, decayed_top };

  const Branch* branch = nullptr;  ///< null if there is none
  Kind kind = Kind::massless;
};

/// A Breit-Wigner shape, widened to stand for the detector's resolution.
struct Resonance {
  Resonance(double mass, double window)
      : mass_squared(mass * mass), width(window * (mass + window / 2)) {}

  [[nodiscard]] double virtuality(const Branch& branch) const {
    return branch.mass_squared - mass_squared;
  }
  [[nodiscard]] bool in_window(const Branch& branch) const {
    return std::abs(virtuality(branch)) < 2 * width;
  }
  /// Proportional to the probability of a virtuality smaller than this in size.
  [[nodiscard]] double share_below(double virtuality) const {
    return std::atan(std::min(std::abs(virtuality) / width, 2.0));
  }
  [[nodiscard]] double density(const Branch& branch) const {
    return width / (virtuality(branch) * virtuality(branch) + width * width);
  }

  double mass_squared;
  double width;  ///< m Γ
};

/// `start` is always the virtuality at which a parton's evolution began.
class Shower {
 public:
  explicit Shower(const Deconstruction& options);

  [[nodiscard]] const Resonance& top() const { return top_; }
  [[nodiscard]] const Resonance& w() const { return w_; }

  /// The hard process's spectrum, for a parton of the given mass.
  [[nodiscard]] static double production(const Branch& hard, double mass_squared);
  /// A gluon from the initial state or the underlying event.
  [[nodiscard]] static double initial_radiation(const Branch& gluon, double hard_scale);

  [[nodiscard]] static double gluon_to_quarks(const Branch& parent, const Branch& a,
                                              const Branch& b);
  [[nodiscard]] double gluon_emits(const Branch& parent, const Branch& hard, const Branch& soft,
                                   Partner partner) const;
  [[nodiscard]] double quark_emits(const Branch& parent, const Branch& quark, const Branch& gluon,
                                   Partner partner) const;
  [[nodiscard]] double top_emits(const Branch& parent, const Branch& top, const Branch& gluon,
                                 Partner partner) const;

  /// t → W b and the W's decay to quarks, before the factor `helicity`. It leaves out
  /// 1 / share_below(virtuality), which cancels against the top's survival.
  [[nodiscard]] double top_decays(const Branch& top, const Branch& w) const;
  [[nodiscard]] double helicity(const Branch& top, const Branch& antiquark) const;

  /// Sudakov factors: the probability of no emission from `start` down to the branch's virtuality.
  [[nodiscard]] double gluon_survives(const Branch& gluon, double start, Partner left,
                                      Partner right) const;
  [[nodiscard]] double quark_survives(const Branch& quark, double start, Partner partner) const;
  [[nodiscard]] double top_survives(const Branch& top, double start, Partner partner) const;

 private:
  [[nodiscard]] double angle_squared_to(const Branch& branch, Partner partner) const;
  [[nodiscard]] double dipole(const Branch& hard, const Branch& soft, Partner partner) const;
  [[nodiscard]] double cutoff(const Branch& branch, Partner partner) const;

  Resonance top_, w_;
  double radius_squared_;
};

}  // namespace jetsmith::deconstruction
