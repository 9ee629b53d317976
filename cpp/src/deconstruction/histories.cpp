#include "deconstruction/histories.hpp"

#include <bit>
#include <unordered_map>

#include "deconstruction/shower.hpp"

namespace jetsmith::deconstruction {
namespace {

/// Some of the subjets, one bit for each.
using Set = std::uint32_t;

/// Calls `visit(a, b)` for every ordered split of `set` into two sets that are not empty.
template <class Visit>
void for_each_split(Set set, Visit visit) {
  for (Set a = (set - 1) & set; a != 0; a = (a - 1) & set) visit(a, set ^ a);
}

enum class Flavour : std::uint32_t { gluon, quark, antiquark, top };

/// A colour partner is its set, or kNone. The mark of a top says enough: one on the left has
/// radiated this line, and one on the right has decayed into it.
constexpr Set kNone = 0, kIsTop = Set{1} << kMaxShowerSubjets;

struct Parton {
  Flavour flavour;
  Set set, left = kNone, right = kNone;

  [[nodiscard]] std::uint64_t key() const {
    std::uint64_t key = static_cast<std::uint64_t>(flavour);
    for (const Set part : {set, left, right}) key = key << (kMaxShowerSubjets + 1) | part;
    return key;
  }
};

class Histories {
 public:
  Histories(std::span<const FourMomentum> subjets, const Deconstruction& options)
      : shower_(options), all_((Set{1} << subjets.size()) - 1), branches_(all_ + 1) {
    for (Set set = 1; set <= all_; ++set) {
      FourMomentum sum = branches_[set & (set - 1)].momentum;
      branches_[set] = Branch(sum += with_mass(subjets[std::countr_zero(set)]));
    }
  }

  /// Sums over the ways to divide the subjets into initial radiation and the hard parton.
  LogLikelihoods sum() {
    const double scale_squared =
        branches_[all_].momentum.pt_squared() + branches_[all_].mass_squared;
    const std::vector<double> radiation = initial_radiation(std::sqrt(scale_squared));
    const double top_squared = shower_.top().mass_squared;
    double signal = 0, background = 0;
    for (Set set = 1; set <= all_; ++set) {
      const Branch& hard = branches_[set];
      const double weight = radiation[all_ ^ set];
      if (weight == 0 || !is_narrow(hard)) continue;
      background += weight * Shower::production(hard, 0) * first_gluon(set);
      signal += weight * Shower::production(hard, top_squared) *
                evolve({Flavour::top, set}, hard.pt * hard.pt + top_squared);
    }
    const auto log = [](double p) { return p > 0 && std::isfinite(p) ? std::log(p) : kNaN; };
    return {log(signal), log(background)};
  }

 private:
  /// A subjet's mass is its final virtuality, which must stay clear of the coupling's pole.
  static FourMomentum with_mass(FourMomentum subjet) {
    constexpr double kLeastMass = 0.1;
    if (subjet.mass() < kLeastMass) subjet.energy += kLeastMass;
    return subjet;
  }

  static bool is_narrow(const Branch& branch) {
    return branch.pt * branch.pt > branch.mass_squared;
  }

  double first_gluon(Set set) {
    return evolve({Flavour::gluon, set}, branches_[set].pt * branches_[set].pt);
  }

  /// For each set, the sum over its partitions into gluons; 0 if it is too hard to be radiation.
  std::vector<double> initial_radiation(double hard_scale) {
    std::vector<double> single(all_ + 1), sums(all_ + 1);
    sums[kNone] = 1;
    for (Set set = 1; set < all_; ++set) {
      if (is_narrow(branches_[set])) {
        single[set] = Shower::initial_radiation(branches_[set], hard_scale) * first_gluon(set);
      }
      // Each partition counts once: by the block that holds the first subjet.
      const Set first = set & -set;
      sums[set] = single[set];
      for_each_split(set, [&](Set block, Set rest) {
        if (block & first) sums[set] += single[block] * sums[rest];
      });
    }
    for (Set set = 1; set < all_; ++set) {
      if (!(branches_[set].pt < hard_scale / 2)) sums[set] = 0;
    }
    return sums;
  }

  [[nodiscard]] Partner partner(Set set, Partner::Kind if_top) const {
    if (set == kNone) return {};
    return {&branches_[set & all_], set & kIsTop ? if_top : Partner::Kind::massless};
  }
  [[nodiscard]] Partner left_of(const Parton& parton) const {
    return partner(parton.left, Partner::Kind::radiating_top);
  }
  [[nodiscard]] Partner right_of(const Parton& parton) const {
    return partner(parton.right, Partner::Kind::decayed_top);
  }

  /// The weight of all that can become of a parton which starts at the virtuality `start`.
  double evolve(const Parton& parton, double start) {
    const double weight = branchings(parton);
    if (weight == 0) return 0;
    const Branch& branch = branches_[parton.set];
    if (parton.flavour == Flavour::gluon) {
      return weight * shower_.gluon_survives(branch, start, left_of(parton), right_of(parton));
    }
    if (parton.flavour != Flavour::top) {
      const Partner only = parton.flavour == Flavour::quark ? right_of(parton) : left_of(parton);
      return weight * shower_.quark_survives(branch, start, only);
    }
    const Resonance& top = shower_.top();
    const double reach = parton.right == kNone ? 2 * top.width : start;
    return weight * shower_.top_survives(branch, start, right_of(parton)) /
           (top.in_window(branch) ? top.share_below(reach) : 1);
  }

  /// The same without the parton's own Sudakov factor. Only that factor depends on its parent, so
  /// all histories that lead to this parton share the value.
  double branchings(const Parton& parton) {
    const bool is_top = parton.flavour == Flavour::top;
    if (is_top && std::popcount(parton.set) < 3) return 0;
    if (std::has_single_bit(parton.set)) return 1;
    if (const auto known = known_.find(parton.key()); known != known_.end()) return known->second;
    const double weight = is_top ? top_branchings(parton) : massless_branchings(parton);
    known_.emplace(parton.key(), weight);
    return weight;
  }

  /// Hardness, the virtuality over pT, must at least halve from each splitting to the next.
  [[nodiscard]] bool is_softer(Set set, double virtuality, double limit) const {
    return std::abs(virtuality) < limit * branches_[set].pt;
  }

  /// Both daughters, each starting from its own pT times `hardness`.
  double evolve_both(const Parton& a, const Parton& b, double hardness) {
    const double first = evolve(a, hardness * branches_[a.set].pt);
    return first == 0 ? 0 : first * evolve(b, hardness * branches_[b.set].pt);
  }

  double massless_branchings(const Parton& parton) {
    using enum Flavour;
    const Branch& parent = branches_[parton.set];
    const double limit = parent.mass_squared / (2 * parent.pt);
    double sum = 0;
    for_each_split(parton.set, [&](Set a, Set b) {
      const Branch &left = branches_[a], &right = branches_[b];
      if (!is_softer(a, left.mass_squared, limit) || !is_softer(b, right.mass_squared, limit)) {
        return;
      }
      const Parton left_gluon{gluon, a, parton.left, b}, right_gluon{gluon, b, a, parton.right};
      if (parton.flavour == quark) {
        sum += shower_.quark_emits(parent, left, right, right_of(parton)) *
               evolve_both({quark, a, kNone, b}, right_gluon, limit);
      } else if (parton.flavour == antiquark) {
        sum += shower_.quark_emits(parent, right, left, left_of(parton)) *
               evolve_both(left_gluon, {antiquark, b, a, kNone}, limit);
      } else {
        const double emission = left.pt < right.pt
                                    ? shower_.gluon_emits(parent, right, left, left_of(parton))
                                    : shower_.gluon_emits(parent, left, right, right_of(parton));
        sum += emission * evolve_both(left_gluon, right_gluon, limit);
        sum += Shower::gluon_to_quarks(parent, left, right) *
               evolve_both({antiquark, a, parton.left}, {quark, b, kNone, parton.right}, limit);
      }
    });
    return sum;
  }

  double top_branchings(const Parton& parton) {
    const Resonance& top = shower_.top();
    const Branch& parent = branches_[parton.set];
    const double limit = top.virtuality(parent) / (2 * parent.pt);
    double emissions = 0;
    for_each_split(parton.set, [&](Set a, Set b) {
      const Branch &rest = branches_[a], &gluon = branches_[b];
      if (is_softer(a, top.virtuality(rest), limit) && is_softer(b, gluon.mass_squared, limit)) {
        emissions += shower_.top_emits(parent, rest, gluon, right_of(parton)) *
                     evolve_both({Flavour::top, a, kNone, b},
                                 {Flavour::gluon, b, a | kIsTop, parton.right}, limit);
      }
    });
    if (!top.in_window(parent)) return emissions;
    return top.share_below(top.virtuality(parent)) * emissions + decays(parton.set);
  }

  /// A top's decay does not depend on its partner, so it is summed once for each set.
  double decays(Set set) {
    const auto [known, is_new] = decays_.try_emplace(set, 0.0);
    if (!is_new) return known->second;
    const Branch& top = branches_[set];
    const double b_hardness = (shower_.top().mass_squared - shower_.w().mass_squared) / top.pt;
    double sum = 0;
    for_each_split(set, [&](Set w, Set b) {
      if (std::has_single_bit(w) || !shower_.w().in_window(branches_[w])) return;
      const double hardness = shower_.w().mass_squared / branches_[w].pt;
      double quarks = 0;
      for_each_split(w, [&](Set up, Set down) {
        quarks += shower_.helicity(top, branches_[down]) *
                  evolve_both({Flavour::quark, up, kNone, down}, {Flavour::antiquark, down, up},
                              hardness);
      });
      sum += shower_.top_decays(top, branches_[w]) * quarks *
             evolve({Flavour::quark, b, kNone, set | kIsTop}, b_hardness * branches_[b].pt);
    });
    return known->second = sum;
  }

  Shower shower_;
  Set all_;
  std::vector<Branch> branches_;  // by set
  std::unordered_map<std::uint64_t, double> known_, decays_;
};

}  // namespace

LogLikelihoods sum_histories(std::span<const FourMomentum> subjets, const Deconstruction& options) {
  return Histories(subjets, options).sum();
}

}  // namespace jetsmith::deconstruction
