#include "data/landmarks.h"

#include <numeric>

#include "facelab/error.h"
#include "facelab/sheet.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Returns the column of coordinate `index`, under our name, CelebA's or a numbered one.
std::size_t find_landmark_column(const Sheet& sheet, std::size_t index) {
  static const std::array<std::array<std::string, 2>, 5> other_names = {
      {{"lefteye", "eye_1"},
       {"righteye", "eye_2"},
       {"nose", "nose"},
       {"leftmouth", "mouth_1"},
       {"rightmouth", "mouth_2"}}};
  const auto& [celeba_name, numbered_name] = other_names.at(index / 2);
  const char* axis = index % 2 == 0 ? "_x" : "_y";
  const auto column =
      sheet.find_column({kLandmarkColumns.at(index), celeba_name + axis, numbered_name + axis});
  return column ? *column : sheet.get_column_index(kLandmarkColumns.at(index));
}

}  // namespace

LandmarkSource::LandmarkSource(std::size_t coordinate_count,
                               const std::optional<std::filesystem::path>& file)
    : coordinate_count_(coordinate_count) {
  if (file) read_rows(*file);
}

void LandmarkSource::read_rows(const std::filesystem::path& file) {
  file_name_ = file.string();
  Sheet sheet = read_sheet(file);
  if (sheet.width() <= coordinate_count_) {
    refuse("{}: {} columns are required{}: file, {}.", file_name_,
           coordinate_count_ == kEyeCoordinateCount ? "five" : "eleven",
           coordinate_count_ == kEyeCoordinateCount ? "" : " for 'template: arcface'",
           join(std::vector<std::string>(kLandmarkColumns.begin(),
                                         kLandmarkColumns.begin() + coordinate_count_)));
  }
  std::vector<std::size_t> columns(coordinate_count_);
  std::ranges::iota(columns, 1);
  if (const std::string& cell = sheet.rows[0].cells[kEyeCoordinateCount];
      !cell.empty() && !parse_decimal(cell)) {
    sheet.extract_header();
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = find_landmark_column(sheet, i);
  }
  const std::size_t name_column =
      sheet.find_column({"file", "path", "filename", "image"}).value_or(0);
  for (const Sheet::Row& row : sheet.rows) {
    if (!row_indices_.add(row.cells[name_column], rows_.size())) {
      refuse("{}: {} is listed twice.", sheet.format_location(row, name_column),
             row.cells[name_column]);
    }
    Landmarks& landmarks = rows_.emplace_back();
    if (std::ranges::all_of(columns, [&](std::size_t column) { return row.cells[column].empty(); }))
      continue;
    for (const std::size_t column : columns) {
      const std::optional<double> value = parse_decimal(row.cells[column]);
      if (!value)
        refuse("{}: '{}' is not a coordinate.", sheet.format_location(row, column),
               row.cells[column]);
      landmarks.push_back(*value);
    }
  }
}

Landmarks LandmarkSource::parse_attributes(const Collection::Sample& sample) const {
  const auto columns = std::span(kLandmarkColumns).first(coordinate_count_);
  const auto is_blank = [&](const char* column) {
    return sample.attributes.contains(column) && sample.attributes.at(column).empty();
  };
  Landmarks landmarks;
  if (std::ranges::all_of(columns, is_blank)) return landmarks;
  for (const char* column : columns) {
    const auto found = sample.attributes.find(column);
    const auto value =
        found != sample.attributes.end() ? parse_decimal(found->second) : std::nullopt;
    if (!value) {
      refuse(
          "{} has no number for {}. 'align' requires 'eyes: detect', a file for 'eyes', or a list "
          "with that column.",
          sample.name, column);
    }
    landmarks.push_back(*value);
  }
  return landmarks;
}

Landmarks LandmarkSource::get_landmarks(const Collection::Sample& sample) const {
  if (file_name_.empty()) return parse_attributes(sample);
  const std::vector<std::size_t> matches = row_indices_.find_matches(sample.name);
  if (matches.size() != 1) refuse("{} has no line, or several, for {}.", file_name_, sample.name);
  return rows_[matches[0]];
}

}  // namespace facelab
