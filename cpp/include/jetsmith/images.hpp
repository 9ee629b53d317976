// Jet images: pT on a square grid in η (rows) and φ (columns).
#pragma once

#include <jetsmith/particles.hpp>

namespace jetsmith {

inline constexpr int kMaxPixels = 1024;
inline constexpr int kMaxChannels = 32;

enum class ImageCenter { centroid, axis };
enum class ImageNorm { none, sum, jet_pt };

struct Imaging {
  int pixels = 33;
  double width = 2.0;
  int channels = 1;
  ImageCenter center = ImageCenter::centroid;
  bool rotate = false;  ///< the principal axis goes along the row index
  bool flip = false;    ///< the heavier halves go to the higher indices
  ImageNorm normalize = ImageNorm::sum;

  void check() const;
  [[nodiscard]] std::size_t values() const { return std::size_t{1} * channels * pixels * pixels; }
};

/// Adds each jet to `images`, which is (jets, channels, pixels, pixels) and starts as zeros.
/// Bit c of `channel_bits[row]` puts a particle in channel c; if it is empty, all are in the first.
void draw_images(const ParticleLists& jets, const Imaging& imaging,
                 std::span<const std::uint32_t> channel_bits, std::span<float> images,
                 const Execution& execution = {});

}  // namespace jetsmith
