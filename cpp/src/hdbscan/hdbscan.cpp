// With min_samples = 1 the mutual reachability of two points is their distance, so the hierarchy is
// single linkage. It is condensed, and clusters are chosen by excess of mass and then by ε.
#include <cmath>
#include <jetsmith/hdbscan.hpp>
#include <limits>
#include <numeric>

#include "dispatch.hpp"
#include "hdbscan/edge.hpp"
#include "parallel.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(std::vector<Edge> spanning_tree(std::span<const double>, int, Tasks&))

namespace {

constexpr int kRoot = 0, kNone = -1;
constexpr double kLargestCoordinate = 1e100;  // squared distances must stay finite

/// The points come first, and then each merge, after its two parts.
struct Node {
  int size = 1;
  int parts[2] = {kNone, kNone};
  double distance = 0;
};

std::vector<Node> single_linkage(std::vector<Edge> edges) {
  std::ranges::stable_sort(edges, {}, &Edge::length);
  std::vector<Node> nodes(edges.size() + 1);
  nodes.reserve(2 * edges.size() + 1);
  std::vector<int> above(2 * edges.size() + 1);
  std::iota(above.begin(), above.end(), 0);
  const auto top = [&](int node) {
    while (above[node] != node) node = above[node] = above[above[node]];
    return node;
  };
  for (const Edge& edge : edges) {
    const int one = top(edge.first), other = top(edge.second);
    above[one] = above[other] = static_cast<int>(nodes.size());
    nodes.push_back({nodes[one].size + nodes[other].size, {one, other}, edge.length});
  }
  return nodes;
}

struct Cluster {
  int parent = kNone;
  double birth = std::numeric_limits<double>::infinity();  ///< its distance from its sibling
  double stability = 0;  ///< Σ over its points of 1 / (distance of leaving) − 1 / birth
  bool chosen = false;
};

/// The hierarchy in which only a split into two large parts makes new clusters.
struct CondensedTree {
  std::vector<Cluster> clusters;  ///< each after its parent
  std::vector<int> owner;         ///< for each node, the last cluster that held it
};

CondensedTree condense(const std::vector<Node>& nodes, int min_size) {
  CondensedTree tree{{Cluster{}}, std::vector<int>(nodes.size(), kRoot)};
  for (auto i = std::ssize(nodes) - 1; nodes[i].size > 1; --i) {
    const Node& node = nodes[i];
    const int owner = tree.owner[i];
    const auto is_large = [&](int part) { return nodes[part].size >= min_size; };
    // Points that coincide never part.
    const bool splits = std::ranges::all_of(node.parts, is_large) && node.distance > 0;
    const double lifetime = 1 / node.distance - 1 / tree.clusters[owner].birth;
    for (const int part : node.parts) {
      const bool leaves_now = node.size >= min_size && (splits || !is_large(part));
      if (leaves_now) tree.clusters[owner].stability += lifetime * nodes[part].size;
      tree.owner[part] = splits ? static_cast<int>(tree.clusters.size()) : owner;
      if (splits) tree.clusters.push_back({owner, node.distance});
    }
  }
  return tree;
}

/// Chooses each cluster that is as stable as the best choice below it. A chosen ancestor overrules.
void choose_by_excess_of_mass(std::vector<Cluster>& clusters) {
  std::vector<double> below(clusters.size());
  for (auto i = std::ssize(clusters) - 1; i > kRoot; --i) {
    clusters[i].chosen = clusters[i].stability >= below[i];
    below[clusters[i].parent] += std::max(clusters[i].stability, below[i]);
  }
}

/// Undoes the splits at less than `epsilon`, but for the root's. Every branch holds a chosen
/// cluster, so this is to choose the parent of each.
void keep_close_together(std::vector<Cluster>& clusters, double epsilon) {
  for (const Cluster& cluster : clusters) {
    if (cluster.parent > kRoot && cluster.birth < epsilon) clusters[cluster.parent].chosen = true;
  }
}

void write_labels(const CondensedTree& tree, std::span<std::int32_t> labels) {
  std::vector<int> highest_chosen(tree.clusters.size(), kNone);
  for (int i = kRoot + 1; i < std::ssize(tree.clusters); ++i) {
    const int inherited = highest_chosen[tree.clusters[i].parent];
    highest_chosen[i] = inherited == kNone && tree.clusters[i].chosen ? i : inherited;
  }
  std::vector<std::int32_t> numbers(tree.clusters.size(), kNone);
  std::int32_t count = 0;
  for (std::size_t point = 0; point < labels.size(); ++point) {
    const int cluster = highest_chosen[tree.owner[point]];
    if (cluster != kNone && numbers[cluster] == kNone) numbers[cluster] = count++;
    labels[point] = cluster == kNone ? kNone : numbers[cluster];
  }
}

}  // namespace

void PointSets::check() const {
  require(dimensions >= 1 && dimensions <= kMaxDimensions, "the number of coordinates",
          "from 1 to 64", dimensions);
  if (offsets.empty() || offsets.front() != 0 || !std::ranges::is_sorted(offsets) ||
      coordinates.size() % dimensions != 0 ||
      offsets.back() != std::ssize(coordinates) / dimensions) {
    throw std::invalid_argument("offsets must rise from zero to the number of points");
  }
  for (std::size_t set = 0; set < size(); ++set) {
    const std::int64_t points = offsets[set + 1] - offsets[set];
    require(points <= kMaxPoints, "the number of points in an event", "at most 50,000",
            static_cast<double>(points));
  }
  for (const double value : coordinates) {
    require(std::abs(value) < kLargestCoordinate, "a coordinate", "within ±1e100", value);
  }
}

void Hdbscan::check() const {
  require(min_cluster_size >= 2, "min_cluster_size", "at least 2", min_cluster_size);
  require(epsilon >= 0, "epsilon", "at least 0", epsilon);
}

std::vector<std::int32_t> hdbscan(const PointSets& sets, const Hdbscan& options,
                                  const Execution& execution) {
  sets.check();
  options.check();
  const auto spanning_tree = JETSMITH_DISPATCH(execution, spanning_tree);
  std::vector<std::int32_t> labels(sets.offsets.back());
  run_tasks(sets.size(), execution, [&](Tasks& tasks) {
    while (const auto set = tasks.next()) {
      const std::size_t first = sets.offsets[*set], count = sets.offsets[*set + 1] - first;
      const auto points =
          sets.coordinates.subspan(first * sets.dimensions, count * sets.dimensions);
      CondensedTree tree = condense(single_linkage(spanning_tree(points, sets.dimensions, tasks)),
                                    options.min_cluster_size);
      choose_by_excess_of_mass(tree.clusters);
      keep_close_together(tree.clusters, options.epsilon);
      write_labels(tree, std::span(labels).subspan(first, count));
    }
  });
  return labels;
}

}  // namespace jetsmith
