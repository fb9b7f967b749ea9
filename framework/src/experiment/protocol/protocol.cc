#include "experiment/protocol/protocol.h"

#include <numeric>
#include <utility>

#include "facelab/error.h"

namespace facelab {

void apply_training_dataset(const SplitRequest& request, Split& split) {
  if (!split.gallery.empty()) {
    refuse(
        "with 'learn_on' the method is fitted to the other dataset only, so remove "
        "'generic_classes', or one of 'train' and 'gallery'.");
  }
  split.gallery = std::exchange(split.train, IndexList(request.training_dataset->size()));
  std::ranges::iota(split.train, request.metadata.size());
}

const std::vector<Protocol>& get_protocols() {
  static const std::vector<Protocol> instances = [] {
    std::vector protocols = {make_holdout_protocol(),      make_first_protocol(),
                             make_k_fold_protocol(),       make_leave_one_out_protocol(),
                             make_by_attribute_protocol(), make_resubstitution_protocol(),
                             make_from_file_protocol()};
    for (Protocol& protocol : protocols) protocol.parameters.push_back(kPermutations);
    protocols.push_back(make_pairs_protocol());
    return protocols;
  }();
  return instances;
}

const Protocol* find_protocol(std::string_view name) {
  const auto found = std::ranges::find(get_protocols(), name, &Protocol::name);
  return found != get_protocols().end() ? &*found : nullptr;
}

std::vector<SplitSet> generate_repeats(const SplitRequest& request,
                                       const SplitGenerator& generate) {
  SplitSet split_set;
  split_set.group_by = request.settings.find(kGroupBy).value_or("");
  split_set.repeat_count = request.settings[kRepeats];
  if (const auto count = request.settings.find(kTrainPerClass)) {
    split_set.train_per_class = std::to_string(*count);
  }
  try {
    for (std::uint32_t repeat = 0; repeat < split_set.repeat_count; ++repeat) {
      for (Split& split : generate(request.random.branch(repeat).branch("split"), split_set.note)) {
        split.repeat = repeat;
        if (request.training_dataset != nullptr) apply_training_dataset(request, split);
        split_set.splits.push_back(std::move(split));
      }
    }
  } catch (const Declined& reason) {
    split_set.splits.clear();
    split_set.note = reason.what();
  }
  return {split_set};
}

}  // namespace facelab
