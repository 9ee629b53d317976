#include <jetsmith/selection.hpp>
#include <numbers>
#include <tuple>

#include "limits.hpp"
#include "require.hpp"

namespace jetsmith {
namespace {

void check(const Objects& objects) {
  const std::size_t count = objects.pt.size();
  if (objects.offsets.empty() || objects.offsets.front() != 0 ||
      !std::ranges::is_sorted(objects.offsets) ||
      static_cast<std::size_t>(objects.offsets.back()) != count || objects.eta.size() != count ||
      objects.phi.size() != count) {
    throw std::invalid_argument("offsets must rise from zero to the length of every column");
  }
}

bool passes(double pt, double abs_eta, const Selection& cuts) {
  // An empty jet has no η, and fails only a cut on it.
  const bool any_eta = cuts.min_abs_eta <= 0 && cuts.max_abs_eta == kUnlimited;
  return pt >= cuts.min_pt && pt < cuts.max_pt &&
         (any_eta || (abs_eta >= cuts.min_abs_eta && abs_eta < cuts.max_abs_eta));
}

struct Pair {
  double delta_r_squared;
  std::int64_t object, other;

  bool operator<(const Pair& p) const {
    return std::tie(delta_r_squared, object, other) <
           std::tie(p.delta_r_squared, p.object, p.other);
  }
};

void find_close_pairs(const Objects& objects, const Objects& others, std::size_t event,
                      double max_delta_r, bool nearest_only, std::vector<Pair>& pairs) {
  pairs.clear();
  const auto count = [&](const Objects& of) { return of.offsets[event + 1] - of.offsets[event]; };
  require_at_most(count(objects) * count(others), kMaxPairsToMatch,
                  "pairs are to be matched in one event");
  const double limit = max_delta_r * max_delta_r;
  for (auto i = objects.offsets[event]; i < objects.offsets[event + 1]; ++i) {
    const std::size_t before = pairs.size();
    for (auto j = others.offsets[event]; j < others.offsets[event + 1]; ++j) {
      const double deta = objects.eta[i] - others.eta[j];
      if (!(deta * deta < limit && objects.pt[i] > 0 && others.pt[j] > 0)) continue;
      const double dphi = std::remainder(objects.phi[i] - others.phi[j], 2 * std::numbers::pi);
      const Pair pair{deta * deta + dphi * dphi, i, j - others.offsets[event]};
      if (!(pair.delta_r_squared < limit)) continue;
      if (nearest_only && pairs.size() > before) {
        pairs.back() = std::min(pairs.back(), pair);
      } else {
        pairs.push_back(pair);
      }
    }
    require_at_most(std::ssize(pairs), kMaxClosePairs, "or more pairs of one event match");
  }
}

}  // namespace

Subsets select(const Objects& objects, const Selection& selection) {
  check(objects);
  const int leading = selection.leading.value_or(std::numeric_limits<int>::max());
  require(leading >= 0, "leading", "at least 0", leading);
  Subsets chosen{{0}, {}};
  std::vector<std::int64_t>& rows = chosen.rows;
  for (std::size_t event = 0; event + 1 < objects.offsets.size(); ++event) {
    for (auto i = objects.offsets[event]; i < objects.offsets[event + 1]; ++i) {
      if (passes(objects.pt[i], std::abs(objects.eta[i]), selection)) rows.push_back(i);
    }
    const auto first = rows.begin() + chosen.offsets.back();
    if (rows.end() - first > leading) {
      std::ranges::nth_element(first, first + leading, rows.end(), {},
                               [&](std::int64_t i) { return std::pair(-objects.pt[i], i); });
      std::sort(first, first + leading);
      rows.erase(first + leading, rows.end());
    }
    chosen.offsets.push_back(std::ssize(rows));
  }
  return chosen;
}

std::vector<std::int64_t> match(const Objects& objects, const Objects& others, double max_delta_r,
                                bool unique) {
  check(objects);
  check(others);
  require(max_delta_r > 0, "the ΔR limit", "above 0", max_delta_r);
  if (objects.offsets.size() != others.offsets.size()) {
    throw std::invalid_argument("the two collections have different numbers of events");
  }
  std::vector<std::int64_t> partners(objects.pt.size(), -1);
  std::vector<Pair> pairs;
  std::vector<bool> taken;
  for (std::size_t event = 0; event + 1 < objects.offsets.size(); ++event) {
    find_close_pairs(objects, others, event, max_delta_r, !unique, pairs);
    std::sort(pairs.begin(), pairs.end());
    taken.assign(others.offsets[event + 1] - others.offsets[event], false);
    for (const Pair& pair : pairs) {
      if (partners[pair.object] >= 0 || taken[pair.other]) continue;
      partners[pair.object] = pair.other;
      taken[pair.other] = unique;
    }
  }
  return partners;
}

}  // namespace jetsmith
