#include <jetsmith/images.hpp>

#include "kernels/batches.hpp"
#include "kernels/pixels.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

/// Draws one jet after another. All channels share one centre, rotation and flip.
class Painter {
 public:
  void draw(Momenta& particles, const Imaging& imaging, std::span<const std::uint32_t> channel_bits,
            float* image) {
    particles.locate();
    center(particles, imaging.center);
    if (imaging.rotate) rotate(particles);
    find_pixels(particles, imaging);
    if (imaging.flip) {
      for (std::vector<int>* pixels : {&rows_, &columns_}) flip(particles, imaging.pixels, *pixels);
    }

    const double total = imaging.normalize == ImageNorm::sum      ? scalar_pt(particles)
                         : imaging.normalize == ImageNorm::jet_pt ? particles.sum().pt()
                                                                  : 1.0;
    const auto all_channels =
        static_cast<std::uint32_t>((std::uint64_t{1} << imaging.channels) - 1);
    for (int i = 0; i < particles.size; ++i) {
      if (rows_[i] < 0) continue;
      std::uint32_t bits = channel_bits.empty() ? 1 : channel_bits[particles.row[i]] & all_channels;
      for (; bits != 0; bits &= bits - 1) {
        const int row = std::countr_zero(bits) * imaging.pixels + rows_[i];
        image[row * imaging.pixels + columns_[i]] += static_cast<float>(particles.pt[i] / total);
      }
    }
  }

 private:
  void center(const Momenta& particles, ImageCenter on) {
    eta_ = memory_.reserve(2 * padded(particles.size));
    phi_ = eta_ + padded(particles.size);
    for (int i = 0; i < particles.size; i += kLanes) {
      const Doubles pt = load(particles.pt + i), pz = load(particles.pz + i);
      const Doubles eta = flip_sign(log_ratio(sqrt(pt * pt + pz * pz) + abs(pz), pt), pz);
      store(eta_ + i, pt > 0.0 ? eta : Doubles{});
    }
    const Point origin =
        on == ImageCenter::centroid ? centroid(particles, eta_) : Point{particles.sum().eta(), 0.0};
    for (int i = 0; i < particles.size; i += kLanes) {
      store(eta_ + i, load(eta_ + i) - origin.rapidity);
      store(phi_ + i, wrap_angle(load(particles.phi + i) - origin.phi));
    }
  }

  void rotate(const Momenta& particles) {
    const auto moment = [&](const double* a, const double* b) {
      return pt_weighted_sum(particles, [&](int i) { return load(a + i) * load(b + i); });
    };
    const double angle =
        0.5 * std::atan2(2 * moment(eta_, phi_), moment(eta_, eta_) - moment(phi_, phi_));
    const double cosine = std::cos(angle), sine = std::sin(angle);
    for (int i = 0; i < particles.size; i += kLanes) {
      const Doubles eta = load(eta_ + i), phi = load(phi_ + i);
      store(eta_ + i, eta * cosine + phi * sine);
      store(phi_ + i, phi * cosine - eta * sine);
    }
  }

  /// A particle outside the image gets −1 as both its row and its column.
  void find_pixels(const Momenta& particles, const Imaging& imaging) {
    rows_.resize(particles.size);
    columns_.resize(particles.size);
    const double per_unit = imaging.pixels / imaging.width;
    // With an even count the centre is a pixel edge; a lone particle there must not follow
    // rounding.
    constexpr double kNudge = 1e-12;
    for (int i = 0; i < particles.size; ++i) {
      rows_[i] = pixel_of(eta_[i] + kNudge, imaging.pixels, per_unit);
      columns_[i] = pixel_of(phi_[i] + kNudge, imaging.pixels, per_unit);
      if (rows_[i] < 0 || columns_[i] < 0) rows_[i] = columns_[i] = -1;
    }
  }

  /// Mirrors one axis if its lower half holds more pT; a middle pixel counts for neither half.
  static void flip(const Momenta& particles, int count, std::vector<int>& pixels) {
    double excess = 0;
    for (int i = 0; i < particles.size; ++i) {
      const int side = 2 * pixels[i] + 1 - count;
      excess += pixels[i] < 0 ? 0 : ((side < 0) - (side > 0)) * particles.pt[i];
    }
    if (excess <= 0) return;
    for (int& pixel : pixels) pixel = pixel < 0 ? pixel : count - 1 - pixel;
  }

  Buffer<double> memory_;
  double *eta_ = nullptr, *phi_ = nullptr;
  std::vector<int> rows_, columns_;
};

}  // namespace

void draw_images(const ParticleLists& jets, const Imaging& imaging,
                 std::span<const std::uint32_t> channel_bits, std::span<float> images,
                 const Execution& execution) {
  for_each_list<Painter>(
      jets, execution, [&](Painter& painter, std::size_t jet, Momenta& particles) {
        if (particles.size == 0) return;
        painter.draw(particles, imaging, channel_bits, images.data() + jet * imaging.values());
      });
}

}  // namespace jetsmith::JETSMITH_ISA
