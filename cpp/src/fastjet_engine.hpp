// Everything that FastJet does for us. No other file includes its headers.
#pragma once

#include "history.hpp"

namespace jetsmith {

/// The area of one jet.
struct JetArea {
  double scalar;
  FourMomentum vector;
};

/// FastJet's merges, with the inclusive jets as roots.
void recombine_with_fastjet(const MomentumColumns& particles, const Recombination& recombination,
                            History& history);

/// FastJet's merges of an event, with the jets that `clustering` asks for as roots, and their
/// areas if it asks for those. Ghosts leave no trace in the history.
void cluster_with_fastjet(const MomentumColumns& particles, const Clustering& clustering,
                          History& history, std::vector<JetArea>& areas);

/// The median over the grid's cells of pT / area.
[[nodiscard]] double median_density(const MomentumColumns& particles, const Grid& grid);

/// The square of the lowest pT cut that empties half of the grid's cells.
[[nodiscard]] double soft_killer_cut_squared(const MomentumColumns& particles, const Grid& grid);

}  // namespace jetsmith
