#include "deconstruction/shower.hpp"

#include <numbers>

namespace jetsmith::deconstruction {
namespace {

using std::numbers::pi;

constexpr double kCA = 3, kCF = 4.0 / 3, kTR = 0.5, kFlavours = 5;
constexpr double kB0 = (33 - 2 * kFlavours) / (12 * pi);
constexpr double kZMass = 91.1876, kCouplingAtZ = 0.118;
constexpr double kLeastScale = 0.01;  // GeV², just above the coupling's pole
constexpr double kHadronicShare = 2.0 / 3;

constexpr double square(double x) { return x * x; }

/// 1 / αs at one loop.
double inverse_coupling(double scale) {
  return 1 / kCouplingAtZ + kB0 * std::log(std::max(scale, kLeastScale) / square(kZMass));
}

/// The factor 8π αs / μ² of every splitting.
double propagator(double virtuality) {
  return 8 * pi / (inverse_coupling(virtuality) * virtuality);
}

double angle_squared(const Branch& a, const Branch& b) {
  const double turn = std::abs(a.phi - b.phi);
  return square(a.rapidity - b.rapidity) + square(std::min(turn, 2 * pi - turn));
}

double quark_splitting(const Branch& parent, const Branch& quark, const Branch& gluon) {
  return kCF * parent.pt / gluon.pt * (1 + square(quark.pt / parent.pt));
}

/// A massless parton's evolution from one inverse coupling down to another.
struct Evolution {
  double from, to;

  /// The Sudakov exponent of one dipole, which radiates only below `cutoff`.
  [[nodiscard]] double exponent(double colour, double cutoff) const {
    const double limit = inverse_coupling(cutoff);
    const double upper = std::min(from, limit), lower = std::min(to, limit);
    return colour / (2 * pi * kB0 * kB0) * (lower - upper + limit * std::log(upper / lower));
  }
};

}  // namespace

Branch::Branch(const FourMomentum& sum)
    : momentum(sum),
      pt(sum.pt()),
      rapidity(sum.rapidity()),
      phi(sum.phi()),
      mass_squared(sum.mass_squared()) {}

Shower::Shower(const Deconstruction& options)
    : top_(options.top_mass, options.top_window),
      w_(options.w_mass, options.w_window),
      radius_squared_(square(options.jet_radius)) {}

double Shower::production(const Branch& hard, double mass_squared) {
  constexpr double kLeastPt = 400;  // only shifts log χ by a constant
  const double transverse = square(hard.pt) + mass_squared;
  return 2 * square((square(kLeastPt) + mass_squared) / transverse) / transverse;
}

double Shower::initial_radiation(const Branch& gluon, double hard_scale) {
  constexpr double kKappa = 2;  // GeV; it softens both terms
  const double scale = square(gluon.pt) + square(kKappa);
  const double perturbative = kCA * propagator(scale) / (1 + 2 * gluon.pt / hard_scale);
  return perturbative + 16 * pi * kKappa / (scale * std::sqrt(scale));
}

double Shower::gluon_to_quarks(const Branch& parent, const Branch& a, const Branch& b) {
  return propagator(parent.mass_squared) * kFlavours * kTR * (square(a.pt) + square(b.pt)) /
         square(parent.pt);
}

double Shower::gluon_emits(const Branch& parent, const Branch& hard, const Branch& soft,
                           Partner partner) const {
  const double shares = soft.pt * hard.pt / square(parent.pt);
  return propagator(parent.mass_squared) * kCA * square(1 - shares) / shares *
         dipole(hard, soft, partner);
}

double Shower::quark_emits(const Branch& parent, const Branch& quark, const Branch& gluon,
                           Partner partner) const {
  return propagator(parent.mass_squared) * quark_splitting(parent, quark, gluon) *
         dipole(quark, gluon, partner);
}

double Shower::top_emits(const Branch& parent, const Branch& top, const Branch& gluon,
                         Partner partner) const {
  const double dead_cone = top_.mass_squared / square(top.pt);
  const double opening = angle_squared(gluon, top), shielded = opening + dead_cone;
  double angular = opening / shielded;
  if (partner.branch) {
    const double to_gluon = angle_squared(gluon, *partner.branch);
    const double to_top = angle_squared(top, *partner.branch);
    angular = (shielded * (to_top + dead_cone) - dead_cone * to_gluon) /
              (shielded * (shielded + to_gluon));
  }
  return propagator(top_.virtuality(parent)) * quark_splitting(parent, top, gluon) * angular;
}

/// The emitter's share of a dipole's radiation.
double Shower::dipole(const Branch& hard, const Branch& soft, Partner partner) const {
  if (!partner.branch) return 1;
  const double opening = angle_squared(soft, hard);
  const double to_soft = angle_squared(soft, *partner.branch);
  const double to_hard = angle_squared(hard, *partner.branch);
  if (partner.kind == Partner::Kind::massless) return to_hard / (opening + to_soft);
  const double dead_cone = top_.mass_squared / square(partner.branch->pt);
  const double shielded = to_soft + dead_cone;
  const double whole = (shielded * (to_hard + dead_cone) - dead_cone * opening) / shielded;
  return whole / (partner.kind == Partner::Kind::decayed_top ? shielded : opening + shielded);
}

double Shower::top_decays(const Branch& top, const Branch& w) const {
  const double to_w_and_b =
      8 * pi * pi * top_.mass_squared / (top_.mass_squared - w_.mass_squared) * top_.density(top);
  return to_w_and_b * kHadronicShare * 8 * pi * pi * w_.density(w) / std::atan(2.0);
}

double Shower::helicity(const Branch& top, const Branch& antiquark) const {
  const FourMomentum &t = top.momentum, &d = antiquark.momentum;
  const double product = t.energy * d.energy - t.px * d.px - t.py * d.py - t.pz * d.pz;
  const double rest = top.mass_squared + antiquark.mass_squared - 2 * product;
  return 12 * product * rest /
         ((top_.mass_squared - w_.mass_squared) * (top_.mass_squared + 2 * w_.mass_squared));
}

double Shower::angle_squared_to(const Branch& branch, Partner partner) const {
  return partner.branch ? angle_squared(branch, *partner.branch) : radius_squared_;
}

/// The virtuality above which a massless parton's dipole is too narrow to radiate, up to a
/// factor that depends on its flavour.
double Shower::cutoff(const Branch& branch, Partner partner) const {
  const double angle = angle_squared_to(branch, partner), scale = square(branch.pt);
  if (!partner.branch || partner.kind == Partner::Kind::massless) return angle * scale;
  const double dead_cone = top_.mass_squared / square(partner.branch->pt);
  const double shielded = angle + dead_cone;
  if (partner.kind == Partner::Kind::decayed_top) {
    return square(shielded) / (dead_cone * std::numbers::e) * scale;
  }
  const double wider = shielded + dead_cone;
  return square(shielded) / wider * std::pow(dead_cone / wider, dead_cone / shielded) * scale;
}

double Shower::gluon_survives(const Branch& gluon, double start, Partner left,
                              Partner right) const {
  const double factor = 2 * std::exp(-11.0 / 12);
  const Evolution evolution{inverse_coupling(start), inverse_coupling(gluon.mass_squared)};
  const double to_gluons = evolution.exponent(kCA, factor * cutoff(gluon, left)) +
                           evolution.exponent(kCA, factor * cutoff(gluon, right));
  const double to_quarks =
      kFlavours * kTR / (3 * pi * kB0) * std::log(evolution.from / evolution.to);
  return std::exp(-std::max(to_gluons, 0.0) - to_quarks);
}

double Shower::quark_survives(const Branch& quark, double start, Partner partner) const {
  const Evolution evolution{inverse_coupling(start), inverse_coupling(quark.mass_squared)};
  const double exponent = evolution.exponent(2 * kCF, std::exp(-0.75) * cutoff(quark, partner));
  return std::exp(-std::max(exponent, 0.0));
}

/// The rate of emission rises from nothing to its full value between two virtualities.
double Shower::top_survives(const Branch& top, double start, Partner partner) const {
  const double angle = angle_squared_to(top, partner);
  const double dead_cone = top_.mass_squared / square(top.pt), shielded = angle + dead_cone;
  const double share = angle / shielded, log_rest = std::log(dead_cone / shielded);
  const double x0 = 2 - share + 0.1 * log_rest, x1 = -3 - share + 0.4 * log_rest;
  const double onset = inverse_coupling(shielded * square(top.pt) * std::exp(x0));
  const double full = inverse_coupling(shielded * square(top.pt) * std::exp(x1));
  const double rate =
      kCF / (pi * kB0) * ((1 + dead_cone / shielded) * std::log(2 + angle / dead_cone) - 1);
  const auto exponent_down_to = [&](double virtuality) {
    const double at = inverse_coupling(virtuality), rising = std::max(std::min(at, onset), full);
    const double ramp = rising - onset + (onset + x0 * kB0) * std::log(onset / rising);
    return rate * (ramp / (kB0 * (x0 - x1)) + std::log(full / std::min(at, full)));
  };
  const double exponent =
      exponent_down_to(std::abs(top_.virtuality(top))) - exponent_down_to(start);
  return std::exp(-std::max(exponent, 0.0));
}

}  // namespace jetsmith::deconstruction
