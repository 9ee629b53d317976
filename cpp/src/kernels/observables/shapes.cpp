#include "kernels/observables/shapes.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr double kLeastMassSquared = 1e-14;  // in units of E²; rounding leaves less than this

/// One vector of momenta, with z along the jet.
struct Components {
  Doubles x, y, z, energy;
};

/// Turns the jet's three-momentum onto the z axis.
class Rotation {
 public:
  Rotation(const FourMomentum& jet, double momentum) {
    if (const double pt = jet.pt(); pt > 0) {
      cos_phi_ = jet.px / pt;
      sin_phi_ = jet.py / pt;
      sin_theta_ = pt / momentum;
    }
    if (momentum > 0) cos_theta_ = jet.pz / momentum;
  }

  JETSMITH_INLINE Components operator()(const Momenta& particles, int i) const {
    const Doubles px = load(particles.px + i), py = load(particles.py + i);
    const Doubles pz = load(particles.pz + i), outward = px * cos_phi_ + py * sin_phi_;
    return {outward * cos_theta_ - pz * sin_theta_, py * cos_phi_ - px * sin_phi_,
            outward * sin_theta_ + pz * cos_theta_, load(particles.energy + i)};
  }

 private:
  double cos_phi_ = 1, sin_phi_ = 0, cos_theta_ = 1, sin_theta_ = 0;
};

/// 1 / x, and 0 for the padding.
JETSMITH_INLINE Doubles inverse(Doubles x) { return x > 1e-300 ? 1.0 / x : Doubles{}; }

/// A symmetric 3 × 3 matrix.
template <class T>
struct Tensor {
  T xx{}, yy{}, zz{}, xy{}, xz{}, yz{};

  [[nodiscard]] T trace() const { return xx + yy + zz; }
  [[nodiscard]] T trace_of_square() const {
    return xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz);
  }
  [[nodiscard]] T determinant() const {
    return xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);
  }
};

JETSMITH_INLINE void add_outer_product(Tensor<Doubles>& sum, const Components& p, Doubles weight) {
  const Doubles x = p.x * weight, y = p.y * weight, z = p.z * weight;
  sum = {sum.xx + x * p.x, sum.yy + y * p.y, sum.zz + z * p.z,
         sum.xy + x * p.y, sum.xz + x * p.z, sum.yz + y * p.z};
}

/// The sum over the lanes, scaled to a trace of 1.
Tensor<double> normalised(const Tensor<Doubles>& sum) {
  const double scale = 1 / reduce_sum(sum.trace());
  return {reduce_sum(sum.xx) * scale, reduce_sum(sum.yy) * scale, reduce_sum(sum.zz) * scale,
          reduce_sum(sum.xy) * scale, reduce_sum(sum.xz) * scale, reduce_sum(sum.yz) * scale};
}

/// Of a matrix with trace 1, from the trigonometric solution of its cubic.
double least_eigenvalue(Tensor<double> matrix) {
  for (double* diagonal : {&matrix.xx, &matrix.yy, &matrix.zz}) *diagonal -= 1.0 / 3;
  const double spread = std::sqrt(matrix.trace_of_square() / 6);
  if (spread < 1e-20) return 1.0 / 3;
  const double cosine = matrix.determinant() / (2 * spread * spread * spread);
  const double angle = (std::acos(std::clamp(cosine, -1.0, 1.0)) + 2 * kPi) / 3;
  return std::max(1.0 / 3 + 2 * spread * std::cos(angle), 0.0);
}

/// (1 − cos θ)³ / sin² θ, in forms that lose no digits near the axis.
JETSMITH_INLINE Doubles angularity_weight(const Components& p) {
  const Doubles across = p.x * p.x + p.y * p.y, scale = inverse(across + p.z * p.z);
  const Doubles sine_squared = across * scale, sum = 1.0 + sqrt(p.z * p.z * scale);
  const Doubles cubed = sum * sum * sum;
  const auto ahead = p.z > 0.0;
  return (ahead ? sine_squared * sine_squared : cubed) * inverse(ahead ? cubed : sine_squared);
}

void add_laboratory_shapes(const Momenta& particles, const Rotation& rotate, double mass,
                           Shapes& shapes) {
  Tensor<Doubles> sum;
  Doubles angularity{};
  for (int i = 0; i < particles.size; i += kLanes) {
    const Components p = rotate(particles, i);
    add_outer_product(sum, p, inverse(p.energy));
    angularity += p.energy * angularity_weight(p);
  }
  shapes.a3 = reduce_sum(angularity) / mass;
  const double xx = reduce_sum(sum.xx), yy = reduce_sum(sum.yy), xy = reduce_sum(sum.xy);
  if (const double trace = xx + yy; trace > 1e-10 * mass) {
    shapes.planar_flow = std::clamp(4 * (xx * yy - xy * xy) / (trace * trace), 0.0, 1.0);
  }
}

/// With M = Σ p pᵀ / |p|, the sum of |p| |p′| cos² θ over all ordered pairs is tr M². So the
/// Fox-Wolfram moments need no loop over pairs.
void add_rest_frame_shapes(const Momenta& particles, const Rotation& rotate, double gamma,
                           double beta_gamma, Shapes& shapes) {
  Tensor<Doubles> quadratic, linear;
  for (int i = 0; i < particles.size; i += kLanes) {
    Components p = rotate(particles, i);
    p.z = gamma * p.z - beta_gamma * p.energy;
    add_outer_product(quadratic, p, broadcast(1.0));
    add_outer_product(linear, p, inverse(sqrt(p.x * p.x + p.y * p.y + p.z * p.z)));
  }
  const double total = reduce_sum(linear.trace());
  if (!(total > 1e-100)) return;
  const double self_pairs = reduce_sum(quadratic.trace()) / (total * total);
  if (self_pairs > 0.9) return;  // balanced momenta give at most ½: these are rounding errors
  const double all_pairs = 1.5 * normalised(linear).trace_of_square() - 0.5;
  shapes.fox_wolfram_r2 = (all_pairs - self_pairs) / (1 - self_pairs);
  shapes.aplanarity = 1.5 * least_eigenvalue(normalised(quadratic));
}

}  // namespace

Shapes shapes_of(const Momenta& particles) {
  Shapes shapes;
  const FourMomentum jet = particles.sum();
  if (!(jet.mass_squared() > kLeastMassSquared * jet.energy * jet.energy)) return shapes;
  const double mass = jet.mass(), momentum = std::sqrt(jet.pt_squared() + jet.pz * jet.pz);
  const Rotation rotate(jet, momentum);
  if (momentum > 1e-14 * jet.energy) add_laboratory_shapes(particles, rotate, mass, shapes);
  if (particles.size >= 2) {
    add_rest_frame_shapes(particles, rotate, jet.energy / mass, momentum / mass, shapes);
  }
  return shapes;
}

}  // namespace jetsmith::JETSMITH_ISA
