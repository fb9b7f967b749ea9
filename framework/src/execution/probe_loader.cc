#include "execution/probe_loader.h"

#include "facelab/parallel.h"

namespace facelab {

arma::uvec ProbeLoader::get_indices(Index first) const {
  return data_.probes().subvec(first, std::min(first + block_size_, data_.probes().n_elem) - 1);
}

Batch ProbeLoader::load_block(Index first, std::uint32_t noise) {
  if (!data_.changes_values(noise, Side::kTest) || !data_.has_single_process_step())
    return data_.get_preprocessed(get_indices(first), noise, Side::kTest);
  const auto corrupt_block = [&](Index start) {
    return data_.get_corrupted(get_indices(start), noise, Side::kTest);
  };
  const auto prefetched = corrupted_.extract(first);
  Batch block = prefetched ? prefetched.mapped() : corrupt_block(first);
  const Index next = first + block_size_;
  // Task 0 runs on the calling thread, which has the cell's timer.
  parallel_for(next < data_.probes().n_elem ? 2 : 1, [&](Index task) {
    if (task == 0) block = data_.preprocess(block);
    if (task == 1) corrupted_.insert_or_assign(next, corrupt_block(next));
  });
  return block;
}

}  // namespace facelab
