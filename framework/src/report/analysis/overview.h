// One table and one figure for the whole experiment. If the grid does not fit on a page, they show
// evenly spaced values of its sweeps.

#pragma once

#include "report/analysis/figures.h"
#include "report/analysis/tables.h"

namespace facelab {

/// Returns the cells that match `report: {where}`. Refuses a value that matches no cell.
/// A filter on the noise level is ignored if `keeps_all_levels` is set.
Cells filter_overview_cells(const KeyFormatter& key_formatter, bool keeps_all_levels = false);

/// The cells that the overview table shows, and their arrangement.
struct OverviewLayout {
  Cells cells;
  TableLayout layout;
  std::string omissions;  ///< The caption's sentences on the cells that are not shown.
};
OverviewLayout lay_out_overview(const Study& study);

Table make_overview_table(const Study& study, std::size_t measure);
Figure make_overview_figure(const Study& study, std::size_t measure);

/// Whether `cells` sweep the level of one plugin, with at least four combinations of its other
/// settings, as those of `imagenet-c` do. Identity noises are ignored.
bool is_noise_grid(const Study& study, const Cells& cells);

}  // namespace facelab
