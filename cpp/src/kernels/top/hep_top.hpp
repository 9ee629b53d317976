// HEPTopTagger for one jet at a time.
#pragma once

#include "kernels/top/subjets.hpp"

namespace jetsmith::JETSMITH_ISA {

struct TopCandidate {
  FourMomentum momentum;
  std::array<FourMomentum, 3> subjets;  ///< hardest first
  std::array<double, 3> mass_without;   ///< of the other two: m23, m13, m12
  int b_subjet;
  bool passes_mass_plane, tagged;
};

class HepTopTagger {
 public:
  static constexpr int kNoLabel = -1;

  /// The candidate of member i, if it has one. Throws past kMaxHardPieces.
  std::optional<TopCandidate> find(Batch& batch, int i, const HepTopTagging& options);

  /// After a candidate was found: each particle's subjet in it, or kNoLabel.
  std::span<const int> subjet_of_particles();

 private:
  struct Triplet {
    double filter_radius;
    std::vector<int> nodes;  ///< of the jet's tree, from which its filtering starts
  };

  void find_pieces();
  void open(int node);
  void add_triplet(int a, int b, int c);
  void filter_triplets();
  void consider(const Triplet& triplet, const Tree& tree);
  void note_members(const Triplet& triplet, const Tree& tree, const Tree& joined);

  const HepTopTagging* options_ = nullptr;
  const Momenta* particles_ = nullptr;
  const Tree* tree_ = nullptr;

  std::vector<int> pieces_;
  std::vector<int> piece_of_, child_of_;  // by node
  std::vector<double> widest_;            // by merge: the largest ΔR up to it

  std::array<Triplet, Regrouper::kMost> triplets_;
  int waiting_ = 0;
  Regrouper filterer_, joiner_;
  std::vector<int> kept_, three_, labels_, joined_labels_;

  std::optional<TopCandidate> best_;
  std::vector<std::pair<int, int>> members_;  // of the best: a node of the jet, and its subjet
};

}  // namespace jetsmith::JETSMITH_ISA
