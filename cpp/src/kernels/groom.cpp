#include <jetsmith/groom.hpp>

#include "kernels/batches.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr Recombination kByAngle{Algorithm::cambridge};

/// Adds the jet made of the particles whose entry in `kept` is 1, not 0. `kept` is padded.
void add_jet(Jets& jets, const Momenta& particles, const double* kept) {
  const std::size_t before = jets.rows.size();
  jets.rows.resize(before + particles.size);
  std::int64_t* next_row = jets.rows.data() + before;
  for (int i = 0, size = particles.size; i < size; ++i) {
    *next_row = particles.row[i];
    next_row += std::bit_cast<std::uint64_t>(kept[i]) != 0;
  }
  jets.rows.resize(next_row - jets.rows.data());
  jets.close_jet(particles.sum([kept](int i) { return load(kept + i); }));
}

/// Grooms each jet down to the nodes that `choose(list, particles, tree, kept)` sets to 1. It
/// returns the newest node that it decided on.
template <class Choose>
Jets groom(const ParticleLists& jets, const Recombination& recombination,
           const Execution& execution, Choose choose) {
  Harvest<Jets> harvest(jets);
  for_each_in_batches<std::vector<double>>(jets, execution, [&](auto& kept, Batch& batch, int i) {
    const Tree& tree = batch.tree(i, recombination);
    kept.assign(padded(tree.nodes()), 0.0);
    if (tree.leaves > 0) {
      tree.hand_down(kept.data(), choose(batch.list(i), batch.particles(i), tree, std::span(kept)));
    }
    harvest.add(batch.list(i), [&](Jets& part) { add_jet(part, batch.particles(i), kept.data()); });
  });
  Jets groomed;
  drain_into(groomed, harvest);
  return groomed;
}

bool passes(const Tree& tree, Merge merge, const SoftDrop& options) {
  const double angle =
      options.beta == 0 ? 1 : std::pow(tree.separation(merge) / options.jet_radius, options.beta);
  return tree.softer_share(merge) > options.z_cut * angle;
}

struct Splitting {
  double delta_r, kt, z, mass, psi;
};

Splitting splitting_of(const Tree& tree, int node) {
  const Merge merge = tree.parents(node);
  const int harder = tree.harder(merge), softer = tree.softer(merge);
  const double delta_r = tree.separation(merge);
  const double dphi = wrap_angle(broadcast(tree[softer].phi - tree[harder].phi))[0];
  return {delta_r, tree[softer].pt * delta_r, tree.softer_share(merge), tree[node].momentum.mass(),
          std::atan2(tree[softer].rapidity - tree[harder].rapidity, dphi)};
}

}  // namespace

Jets trim(const ParticleLists& jets, const Trimming& trimming, const Execution& execution) {
  return groom(jets, {Algorithm::kt, trimming.radius}, execution,
               [&](std::size_t, const Momenta& particles, const Tree& tree, auto kept) {
                 // Rounding must not cost a jet its only subjet when min_fraction is 1.
                 const double least = trimming.min_fraction * particles.sum().pt() * (1 - 1e-14);
                 for (const int subjet : tree.roots) kept[subjet] = tree[subjet].pt >= least;
                 return tree.nodes() - 1;
               });
}

SoftDropped soft_drop(const ParticleLists& jets, const SoftDrop& options,
                      const Execution& execution) {
  SoftDropped result{{}, std::vector(jets.size(), kNaN), std::vector(jets.size(), kNaN)};
  const auto choose = [&](std::size_t jet, const Momenta&, const Tree& tree, auto kept) {
    int node = tree.roots.front();
    while (node >= tree.leaves && !passes(tree, tree.parents(node), options)) {
      node = tree.harder(tree.parents(node));
    }
    kept[node] = 1;
    if (node >= tree.leaves) {
      result.zg[jet] = tree.softer_share(tree.parents(node));
      result.rg[jet] = tree.separation(tree.parents(node));
    }
    return node;
  };
  result.jets = groom(jets, kByAngle, execution, choose);
  return result;
}

LundPlanes primary_lund_planes(const ParticleLists& jets, const Execution& execution) {
  using Splittings = std::vector<Splitting>;
  Harvest<Splittings> harvest(jets);
  for_each_in_batches(jets, execution, [&](auto&, Batch& batch, int i) {
    const Tree& tree = batch.tree(i, kByAngle);
    harvest.add(batch.list(i), [&](Splittings& splittings) {
      if (tree.leaves == 0) return;
      for (int node = tree.roots.front(); node >= tree.leaves;) {
        splittings.push_back(splitting_of(tree, node));
        node = tree.harder(tree.parents(node));
      }
    });
  });
  LundPlanes planes;
  planes.offsets = harvest.drain([&](const Splittings& part, std::size_t begin, std::size_t end) {
    for (const Splitting& splitting : std::span(part).subspan(begin, end - begin)) {
      planes.delta_r.push_back(splitting.delta_r);
      planes.kt.push_back(splitting.kt);
      planes.z.push_back(splitting.z);
      planes.mass.push_back(splitting.mass);
      planes.psi.push_back(splitting.psi);
    }
  });
  return planes;
}

}  // namespace jetsmith::JETSMITH_ISA
