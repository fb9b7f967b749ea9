#pragma once

#include "report/analysis/plot.h"
#include "report/analysis/study.h"

namespace facelab {

/// Returns, for each dataset of images, its first probe with a row for each noise and a column for
/// each level. Returns an empty list unless is_noise_grid() holds.
std::vector<Figure> make_noise_sheets(const Study& study);

}  // namespace facelab
