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

/// How FastJet divides a grid: rows in rapidity, and columns in φ from 0 to 2π.
struct GridShape {
  int rows, columns;
  double row_height, column_width;
};
[[nodiscard]] GridShape shape_of(const Grid& grid);

/// The cell, counted row by row, that FastJet puts a particle into; −1 outside the grid.
[[nodiscard]] int cell_by_fastjet(const FourMomentum& particle, const Grid& grid);

}  // namespace jetsmith
