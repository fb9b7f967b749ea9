#pragma once

#include "report/analysis/key_formatter.h"
#include "report/report_directory.h"

namespace facelab {

/// A titled row of images.
struct Montage {
  std::string title;
  std::vector<Picture> pictures;
};

/// Loads the mean face, one probe at each noise level, and the pictures of each pipeline's model.
/// Appends a message to `errors` for each pipeline whose pictures failed.
std::vector<Montage> collect_montages(const Results& results, const KeyFormatter& key_formatter,
                                      std::vector<std::string>& errors);

std::string encode_png(const Picture& picture);

/// Arranges `pictures` in rows of `column_count` equal tiles, on white, with gaps between them.
Picture tile_pictures(const std::vector<Picture>& pictures, std::size_t column_count);

}  // namespace facelab
