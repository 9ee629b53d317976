#include <algorithm>
#include <cmath>
#include <jetsmith/emd.hpp>

#include "dispatch.hpp"

namespace jetsmith {

JETSMITH_KERNEL(emd::Sample emd_prepare(const ParticleLists&, const emd::Preparation&,
                                        const Execution&))
JETSMITH_KERNEL(void emd_distances(const emd::Comparison&, std::span<double>, const Execution&))
JETSMITH_KERNEL(emd::Histogram emd_histogram(const emd::Comparison&, std::span<const double>,
                                             const emd::Weights&, const emd::Weights&, int,
                                             const Execution&))
JETSMITH_KERNEL(emd::Neighbours emd_nearest(const emd::Comparison&, int, const Execution&))
JETSMITH_KERNEL(emd::Plan emd_plan(const emd::Comparison&, const Execution&))

namespace emd {
namespace {

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void check(const Comparison& comparison) {
  const auto& [first, second, pairing, metric] = comparison;
  require(metric.radius > 0 && std::isfinite(metric.radius), "radius must be positive and finite");
  require(metric.beta > 0 && std::isfinite(metric.beta), "beta must be positive and finite");
  require(first.periodic == second.periodic, "either both samples are rotated, or neither is");
  require(pairing != Pairing::aligned || first.size() == second.size(),
          "aligned samples must hold as many jets");
  require(pairing != Pairing::within || &first == &second, "pairs within need a single sample");
}

void check(const Weights& weights, const Sample& sample, int groups) {
  require(weights.weight.size() == sample.size() && weights.group.size() == sample.size(),
          "each jet needs one weight and one group");
  require(std::ranges::all_of(weights.group, [=](int g) { return g >= 0 && g < groups; }),
          "a jet's group is out of range");
}

}  // namespace

Sample Sample::take(std::span<const std::int64_t> numbers) const {
  Sample taken{{}, pt, rapidity, phi, place, periodic};
  taken.jets.reserve(numbers.size());
  for (const std::int64_t number : numbers) taken.jets.push_back(jets.at(number));
  return taken;
}

Sample prepare(const ParticleLists& lists, const Preparation& preparation,
               const Execution& execution) {
  const double total_pt = preparation.total_pt.value_or(1);
  require(total_pt >= 1e-100 && total_pt <= 1e100, "total_pt must lie from 1e-100 to 1e100");
  require(preparation.center || !preparation.rotate, "only centred jets can be rotated");
  return JETSMITH_DISPATCH(execution, emd_prepare)(lists, preparation, execution);
}

void distances(const Comparison& comparison, std::span<double> out, const Execution& execution) {
  check(comparison);
  const std::size_t columns = comparison.pairing == Pairing::aligned ? 1 : comparison.second.size();
  require(out.size() == comparison.first.size() * columns, "the output has the wrong size");
  JETSMITH_DISPATCH(execution, emd_distances)(comparison, out, execution);
}

Histogram histogram(const Comparison& comparison, std::span<const double> edges,
                    const Weights& first, const Weights& second, int groups,
                    const Execution& execution) {
  check(comparison);
  require(groups > 0, "there must be at least one group");
  require(groups * (edges.size() + 1) <= 100'000'000, "there are too many groups and bins");
  check(first, comparison.first, groups);
  check(second, comparison.second, groups);
  require(std::ranges::is_sorted(edges), "edges must rise");
  return JETSMITH_DISPATCH(execution, emd_histogram)(comparison, edges, first, second, groups,
                                                     execution);
}

Neighbours nearest(const Comparison& comparison, int count, const Execution& execution) {
  check(comparison);
  require(comparison.pairing != Pairing::aligned, "aligned samples have no neighbours");
  const std::size_t itself = comparison.pairing == Pairing::within;
  require(count > 0 && (comparison.first.size() == 0 || count + itself <= comparison.second.size()),
          "there must be at least one neighbour, and enough jets to choose from");
  return JETSMITH_DISPATCH(execution, emd_nearest)(comparison, count, execution);
}

Plan plan(const Comparison& comparison, const Execution& execution) {
  check(comparison);
  require(comparison.pairing == Pairing::aligned && comparison.first.size() == 1,
          "a plan is between two aligned samples of one jet each");
  return JETSMITH_DISPATCH(execution, emd_plan)(comparison, execution);
}

}  // namespace emd
}  // namespace jetsmith
