// The energy mover's distance between jets. docs/algorithms/emd.md explains the solver.
#pragma once

#include <cstdint>
#include <jetsmith/particles.hpp>
#include <optional>
#include <span>
#include <vector>

namespace jetsmith::emd {

/// No jet may hold more particles than this. A pair of that size takes 400 MB.
inline constexpr int kMaxSize = 5'000;

/// What is done to each jet before any distance is taken.
struct Preparation {
  bool center = true;   ///< move the pT centroid to the origin
  bool rotate = false;  ///< turn the principal axis onto φ; needs `center`
  std::optional<double> total_pt = std::nullopt;  ///< rescale to this scalar sum of pT
};

/// Moving pT by ΔR costs pT (ΔR / radius)^beta; making or destroying it costs pT.
struct Metric {
  double radius = 1;
  double beta = 1;
};

struct Interval {
  double low = 0, high = 0;
};

/// Prepared jets. Each one's particles stand in rising pT, followed by zeros up
/// to a multiple of `kPadding`.
struct Sample {
  static constexpr int kPadding = 16;

  struct Jet {
    std::size_t first = 0;  ///< where its particles start in the columns
    int size = 0;
    double total_pt = 0;
    Interval rapidity, phi;
    bool surrounds_beam = false;  ///< whether it spans half a turn in φ, as whole events do
  };

  std::vector<Jet> jets;
  std::vector<double> pt, rapidity, phi;
  std::vector<std::int32_t> place;  ///< each particle's place in its input list
  bool periodic = true;             ///< whether φ is still an azimuth; rotation ends that

  [[nodiscard]] std::size_t size() const { return jets.size(); }

  /// The jets of these numbers, which may repeat. Throws std::out_of_range.
  [[nodiscard]] Sample take(std::span<const std::int64_t> numbers) const;
};

/// Throws InvalidParticle, and std::invalid_argument for a jet above `kMaxSize`.
[[nodiscard]] Sample prepare(const ParticleLists& lists, const Preparation& preparation,
                             const Execution& execution = {});

/// Which jets of two samples are compared.
enum class Pairing {
  aligned,  ///< jet i of the first with jet i of the second
  between,  ///< every jet of the first with every jet of the second
  within,   ///< every unordered pair of distinct jets; both samples must be the same one
};

struct Comparison {
  const Sample& first;
  const Sample& second;
  Pairing pairing;
  Metric metric;
};

/// One distance per jet if the pairing is aligned, else the whole matrix, row by row.
void distances(const Comparison& comparison, std::span<double> out,
               const Execution& execution = {});

/// A weight for each jet of a sample, and the group in which it is resampled.
struct Weights {
  std::span<const double> weight;
  std::span<const std::int32_t> group;
};

/// Sums over pairs by bin, with the underflow first and the overflow last.
struct Histogram {
  std::vector<double> sums;      ///< of the product of the two weights
  std::vector<double> squares;   ///< of its square
  std::vector<double> by_group;  ///< `sums` for the pairs that touch each group, group by group
};

/// Bin i holds edges[i - 1] <= distance < edges[i]. Sums run in one order, whatever the threads.
[[nodiscard]] Histogram histogram(const Comparison& comparison, std::span<const double> edges,
                                  const Weights& first, const Weights& second, int groups,
                                  const Execution& execution = {});

/// `count` neighbours for each jet, jet by jet: nearest first, and of equals the earliest.
struct Neighbours {
  std::vector<std::int64_t> index;
  std::vector<double> distance;
};

/// Searches the second sample for each jet of the first. Within a sample, a jet skips itself.
[[nodiscard]] Neighbours nearest(const Comparison& comparison, int count,
                                 const Execution& execution = {});

/// An optimal way to turn one jet into another. Particles are counted as in their samples.
struct Plan {
  double distance = 0;
  std::vector<std::int32_t> from, to;
  std::vector<double> pt;
};

/// The plan between two samples of one jet each.
[[nodiscard]] Plan plan(const Comparison& comparison, const Execution& execution = {});

}  // namespace jetsmith::emd
