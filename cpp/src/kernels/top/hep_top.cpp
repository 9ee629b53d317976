#include "kernels/top/hep_top.hpp"

namespace jetsmith::JETSMITH_ISA {
namespace {

constexpr Recombination kByAngle{Algorithm::cambridge};
constexpr int kToOpen = -2;  // the label of a node that the declustering has yet to look at

FourMomentum operator+(FourMomentum a, const FourMomentum& b) { return a += b; }

/// Whether the three pair masses fit a W within a top (arXiv:1006.2833).
bool passes_mass_plane(const TopCandidate& candidate, const HepTopTagging& options) {
  const auto [m23, m13, m12] = candidate.mass_without;
  const double low = (1 - options.w_tolerance) * options.w_mass / options.top_mass;
  const double high = (1 + options.w_tolerance) * options.w_mass / options.top_mass;
  const double share = m23 / candidate.momentum.mass(), angle = std::atan2(m13, m12);
  if (angle > 0.2 && angle < 1.3 && share > low && share < high) return true;
  const auto is_w = [&, rest = 1 - share * share](double pair, double other) {
    const double factor = 1 + (other * other) / (pair * pair);
    return low * low * factor < rest && rest < high * high * factor;
  };
  return share > 0.35 && (is_w(m12, m13) || is_w(m13, m12));
}

void judge(TopCandidate& candidate, const HepTopTagging& options) {
  auto& masses = candidate.mass_without;
  for (int k = 0; k < 3; ++k) {
    masses[k] = (candidate.subjets[(k + 1) % 3] + candidate.subjets[(k + 2) % 3]).mass();
  }
  const auto from_w = [&](double mass) { return std::abs(mass - options.w_mass); };
  candidate.b_subjet =
      static_cast<int>(std::ranges::min_element(masses, {}, from_w) - masses.begin());
  candidate.passes_mass_plane = passes_mass_plane(candidate, options);
  const double mass = candidate.momentum.mass();
  candidate.tagged = candidate.passes_mass_plane && mass > options.min_mass &&
                     mass < options.max_mass && candidate.momentum.pt() > options.min_pt;
}

/// Keeps up to `count` of the nodes that pass the cuts on subjets, hardest first.
void select_subjets(const Tree& tree, const HepTopTagging& options, int count,
                    std::vector<int>& nodes) {
  const double most_slope = std::sinh(options.max_subjet_abs_eta);
  std::erase_if(nodes, [&](int node) {
    return !(std::abs(tree[node].momentum.pz) < most_slope * tree[node].pt);
  });
  keep_hardest(tree, options.min_subjet_pt, count, nodes);
}

/// Labels the leaves below some nodes, which were all left at one stage of the clustering.
void label_leaves(const Tree& tree, std::vector<int>& labels) {
  for (int node = tree.nodes() - 1; node >= tree.leaves; --node) {
    if (labels[node] == HepTopTagger::kNoLabel) continue;
    labels[tree.parents(node).first] = labels[tree.parents(node).second] = labels[node];
  }
}

}  // namespace

std::optional<TopCandidate> HepTopTagger::find(Batch& batch, int i, const HepTopTagging& options) {
  options_ = &options;
  particles_ = &batch.particles(i);
  tree_ = &batch.tree(i, kByAngle);
  best_.reset();
  waiting_ = 0;
  if (tree_->leaves < 3) return best_;
  find_pieces();
  const int count = static_cast<int>(pieces_.size());
  if (count > kMaxHardPieces) {
    throw std::invalid_argument(
        "a jet falls into " + std::to_string(count) + " hard pieces; HEPTopTagger takes at most " +
        std::to_string(kMaxHardPieces) + ": remove pile-up, or raise max_piece_mass");
  }
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) {
      for (int c = b + 1; c < count; ++c) add_triplet(a, b, c);
    }
  }
  filter_triplets();
  if (best_) judge(*best_, options);
  return best_;
}

/// Walks down the tree, newest node first, and labels every node with the piece that holds it.
void HepTopTagger::find_pieces() {
  const Tree& tree = *tree_;
  pieces_.clear();
  piece_of_.assign(tree.nodes(), kNoLabel);
  child_of_.assign(tree.nodes(), tree.nodes());
  piece_of_.back() = kToOpen;
  for (int node = tree.nodes() - 1; node >= 0; --node) {
    if (piece_of_[node] == kToOpen) open(node);
    if (node < tree.leaves) continue;
    for (const int parent : {tree.parents(node).first, tree.parents(node).second}) {
      child_of_[parent] = node;
      if (piece_of_[node] >= 0) piece_of_[parent] = piece_of_[node];
    }
  }
  widest_.clear();
  double widest = 0;
  for (const Merge merge : tree.merges) {
    widest_.push_back(widest = std::max(widest, tree.separation(merge)));
  }
}

/// Makes a node a piece, or marks those of its parents that the declustering goes on to.
void HepTopTagger::open(int node) {
  const Tree& tree = *tree_;
  const auto mass = [&](int of) { return tree[of].momentum.mass(); };
  const auto is_drop = [&](Merge merge, int child) {
    return std::max(mass(merge.first), mass(merge.second)) < options_->mass_drop * mass(child);
  };
  const int child = child_of_[node];
  const bool may_stop = !options_->stop_after_drop_only ||
                        (child < tree.nodes() && is_drop(tree.parents(child), child));
  if (node < tree.leaves || (may_stop && mass(node) < options_->max_piece_mass)) {
    piece_of_[node] = static_cast<int>(pieces_.size());
    pieces_.push_back(node);
    return;
  }
  piece_of_[node] = kNoLabel;
  const Merge merge = tree.parents(node);
  int heavier = tree.harder(merge), lighter = tree.softer(merge);
  if (mass(lighter) > mass(heavier)) std::swap(heavier, lighter);
  piece_of_[heavier] = kToOpen;
  if (is_drop(merge, node)) piece_of_[lighter] = kToOpen;
}

/// Until one of the three pieces is merged away, C/A makes the same merges in them alone as in the
/// whole jet. So their filtering starts from the nodes that the jet had by then.
void HepTopTagger::add_triplet(int a, int b, int c) {
  const Tree& tree = *tree_;
  const int x = pieces_[a], y = pieces_[b], z = pieces_[c];
  const double unfiltered = (tree[x].momentum + tree[y].momentum + tree[z].momentum).mass();
  if (unfiltered < options_->min_candidate_mass) return;  // filtering only takes mass away

  Triplet& triplet = triplets_[waiting_];
  triplet.filter_radius = std::min({options_->max_filter_radius, tree.separation({x, y}) / 2,
                                    tree.separation({x, z}) / 2, tree.separation({y, z}) / 2});
  const auto narrow = std::ranges::upper_bound(widest_, triplet.filter_radius) - widest_.begin();
  const int end =
      std::min({tree.leaves + static_cast<int>(narrow), child_of_[x], child_of_[y], child_of_[z]});
  triplet.nodes.clear();
  for (int node = 0; node < end; ++node) {
    const int piece = piece_of_[node];
    const bool wanted = piece == a || piece == b || piece == c;
    if (child_of_[node] >= end && wanted && tree[node].pt > kLeastNodePt) {
      triplet.nodes.push_back(node);
    }
  }
  filterer_.set(waiting_, *particles_, tree, triplet.nodes);
  if (++waiting_ == Regrouper::kMost) filter_triplets();
}

void HepTopTagger::filter_triplets() {
  filterer_.run(waiting_, kByAngle);
  for (int k = 0; k < waiting_; ++k) consider(triplets_[k], filterer_.tree(k));
  waiting_ = 0;
}

/// Makes a triplet the candidate if its filtered mass is the nearest yet to the top's.
void HepTopTagger::consider(const Triplet& triplet, const Tree& tree) {
  cut_at_angle(tree, triplet.filter_radius, kept_);
  select_subjets(tree, *options_, options_->n_filter, kept_);
  if (kept_.size() < 3) return;
  FourMomentum sum;
  for (const int node : kept_) sum += tree[node].momentum;
  const double mass = sum.mass();
  const auto from_top = [&](double value) { return std::abs(value - options_->top_mass); };
  if (mass < options_->min_candidate_mass || mass > options_->max_candidate_mass) return;
  if (best_ && from_top(mass) >= from_top(best_->momentum.mass())) return;

  // C/A would first make the kept subjets again from their particles, so it starts from them.
  joiner_.set(0, *particles_, tree, kept_);
  joiner_.run(1, kByAngle);
  const Tree& joined = joiner_.tree(0);
  joined.exclusive_nodes(3, three_);
  select_subjets(joined, *options_, 3, three_);
  if (three_.size() < 3) return;
  best_.emplace().momentum = sum;
  for (int k = 0; k < 3; ++k) best_->subjets[k] = joined[three_[k]].momentum;
  note_members(triplet, tree, joined);
}

void HepTopTagger::note_members(const Triplet& triplet, const Tree& tree, const Tree& joined) {
  joined_labels_.assign(joined.nodes(), kNoLabel);
  for (int k = 0; k < 3; ++k) joined_labels_[three_[k]] = k;
  label_leaves(joined, joined_labels_);
  labels_.assign(tree.nodes(), kNoLabel);
  for (int k = 0; k < joined.leaves; ++k) labels_[kept_[k]] = joined_labels_[k];
  label_leaves(tree, labels_);
  members_.clear();
  for (int k = 0; k < tree.leaves; ++k) members_.emplace_back(triplet.nodes[k], labels_[k]);
}

std::span<const int> HepTopTagger::subjet_of_particles() {
  labels_.assign(tree_->nodes(), kNoLabel);
  for (const auto& [node, subjet] : members_) labels_[node] = subjet;
  label_leaves(*tree_, labels_);
  return std::span(labels_).first(tree_->leaves);
}

}  // namespace jetsmith::JETSMITH_ISA
