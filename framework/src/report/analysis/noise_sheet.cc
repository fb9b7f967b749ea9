#include "report/analysis/noise_sheet.h"

#include <fmt/format.h>
#include <algorithm>

#include "report/analysis/figures.h"
#include "report/analysis/overview.h"

namespace facelab {
namespace {

/// Returns an empty picture if the noise was skipped.
Picture load_probe_picture(const Results& results, Cell cell) {
  const std::vector<Picture> pictures = results.load_artifacts(cell).pictures;
  const auto probe = std::ranges::find(pictures, kProbeGroup, &Picture::group);
  return probe != pictures.end() ? *probe : Picture();
}

}  // namespace

std::vector<Figure> make_noise_sheets(const Study& study) {
  constexpr std::size_t kMaxSheetRowCount = 20;
  const Variables excluded = {kLevel, kApplyTo};
  std::vector<Figure> figures;
  for (std::uint32_t split_set = 0; split_set < study.manifest().split_sets.size(); ++split_set) {
    Cells cells;
    for (std::uint32_t noise = 0; noise < study.manifest().noises.size(); ++noise) {
      if (study.key_formatter.find_value({split_set, noise}, kLevel))
        cells.push_back({split_set, noise});
    }
    if (!study.manifest().is_first_of_dataset(split_set) || !is_noise_grid(study, cells)) continue;
    Plot plot{.kind = Plot::Kind::kPictures,
              .x = {.label = study.caption_formatter.format_heading(cells[0], kLevel),
                    .categories = list_values(study, cells, kLevel)}};
    const std::vector<Group> rows = study.group_cells(cells, {kNoises}, excluded);
    if (rows.size() < 2) continue;
    for (const Group& row : std::span(rows).first(std::min(rows.size(), kMaxSheetRowCount))) {
      plot.y.categories.push_back(study.caption_formatter.capitalize_name(
          study.caption_formatter.format_name(row.cells[0], kNoises, excluded)));
      for (const std::string& level : plot.x.categories) {
        const auto cell = std::ranges::find(row.cells, level, [&](Cell other) {
          return study.key_formatter.format_value(other, kLevel, {});
        });
        plot.pictures.push_back(cell != row.cells.end() ? load_probe_picture(study.results, *cell)
                                                        : Picture());
      }
    }
    const auto is_blank = [](const Picture& picture) { return picture.pixels.empty(); };
    if (std::ranges::all_of(plot.pictures, is_blank)) continue;
    std::string caption = fmt::format("One image of {} under each noise.",
                                      study.caption_formatter.format_dataset(split_set));
    if (std::ranges::any_of(plot.pictures, is_blank)) caption += " A blank marks a skipped cell.";
    if (rows.size() > kMaxSheetRowCount)
      caption += fmt::format(" Not shown: the last {} noises.", rows.size() - kMaxSheetRowCount);
    figures.push_back({.kind = "pictures",
                       .name = "noise-sheet",
                       .caption = std::move(caption),
                       .panels = {std::move(plot)}});
  }
  return figures;
}

}  // namespace facelab
