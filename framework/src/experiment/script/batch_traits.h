#pragma once

#include "facelab/plugin.h"

namespace facelab {

/// The traits with which a script's `extract` requests its samples in batches.
struct BatchTraits {
  Index batch_size = 0;            ///< The maximum number of samples in one call.
  bool is_single_process = false;  ///< One interpreter serves all threads, one call at a time.

  /// Preprocessor::extract for 8-bit `images`, format.features() × image_count. Null unless the
  /// script declares `accepts_bytes`.
  std::function<arma::mat(const Format& format, const Settings&,
                          const arma::Mat<std::uint8_t>& images)>
      extract_from_bytes{};
};

}  // namespace facelab
