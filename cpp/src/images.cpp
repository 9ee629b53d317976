#include <jetsmith/images.hpp>

#include "dispatch.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(void draw_images(const ParticleLists&, const Imaging&,
                                 std::span<const std::uint32_t>, std::span<float>,
                                 const Execution&))

void Imaging::check() const {
  require(pixels >= 1 && pixels <= kMaxPixels, "pixels", "from 1 to 1024", pixels);
  require(channels >= 1 && channels <= kMaxChannels, "channels", "from 1 to 32", channels);
  require(width > 0, "width", "above 0", width);
}

void draw_images(const ParticleLists& jets, const Imaging& imaging,
                 std::span<const std::uint32_t> channel_bits, std::span<float> images,
                 const Execution& execution) {
  imaging.check();
  if (images.size() != jets.size() * imaging.values() ||
      (!channel_bits.empty() && channel_bits.size() != jets.rows())) {
    throw std::invalid_argument("the images or the channel bits have the wrong size");
  }
  JETSMITH_DISPATCH(execution, draw_images)(jets, imaging, channel_bits, images, execution);
}

}  // namespace jetsmith
