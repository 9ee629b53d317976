// Random numbers that depend on what they are for, never on the order of the work.
#pragma once

#include <cmath>
#include <cstdint>

namespace jetsmith::detector {

enum class Purpose : std::uint64_t { collision, track, ecal, hcal, v0, isolation, tagging };

/// SplitMix64. `branch` gives an independent stream for each key.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t event_id) : state_(mix(mix(seed + kStep) ^ event_id)) {}

  [[nodiscard]] Random branch(Purpose purpose, std::uint64_t key) const {
    return {state_ + static_cast<std::uint64_t>(purpose), key};
  }

  /// In (0, 1).
  double uniform() { return (static_cast<double>(mix(state_ += kStep) >> 12) + 0.5) * 0x1p-52; }

  /// Marsaglia's polar method, which makes two numbers at a time.
  double normal() {
    if (has_spare_) {
      has_spare_ = false;
      return spare_;
    }
    double x, y, square;
    do {
      x = 2 * uniform() - 1;
      y = 2 * uniform() - 1;
      square = x * x + y * y;
    } while (square >= 1);
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_ = y * scale;
    has_spare_ = true;
    return x * scale;
  }

  /// A positive number with this mean, and a standard deviation of `relative_width` times it.
  double log_normal(double mean, double relative_width) {
    const double variance = std::log(1 + relative_width * relative_width);
    return mean * std::exp(std::sqrt(variance) * normal() - variance / 2);
  }

  /// Counts exponential waiting times, which is exact for any mean.
  int poisson(double mean) {
    int count = 0;
    while ((mean += std::log(uniform())) > 0) ++count;
    return count;
  }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;

  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace jetsmith::detector
