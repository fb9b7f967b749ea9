#pragma once

#include "execution/job_data.h"

namespace facelab {

/// Corrupts and preprocesses a job's probes under one noise, in blocks. While a step with
/// `single_process` extracts one block, the other threads corrupt the next. Not thread-safe.
class ProbeLoader {
 public:
  ProbeLoader(const JobData& data, Index block_size) : data_(data), block_size_(block_size) {}

  /// The dataset indices of the block that starts at position `first` of JobData::probes().
  arma::uvec get_indices(Index first) const;

  /// That block, as JobData::get_preprocessed() gives it. All calls have the same `noise`.
  Batch load_block(Index first, std::uint32_t noise);

 private:
  const JobData& data_;
  Index block_size_;
  std::map<Index, Batch> corrupted_;  // By `first`; at most the next block.
};

}  // namespace facelab
