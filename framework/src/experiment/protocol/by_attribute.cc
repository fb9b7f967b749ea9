#include "common/matrix_conversions.h"
#include "experiment/protocol/protocol.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr auto kTrainFilter =
    Filter("train", "Selects the training samples. With `learn_on`, selects the gallery instead.")
        .derived("required, unless both `learn_on` and `gallery` are set");
constexpr auto kTestFilter = Filter("test", "Selects the test samples (probes).").required();
constexpr auto kGalleryFilter =
    Filter("gallery", "Selects the gallery: the samples that the classifier enrolls.")
        .derived("the samples of `train`");

std::vector<SplitSet> split_by_filters(const SplitRequest& request) {
  const auto select_samples = [&](const Filter& filter) {
    return to_index_list(
        find_matching_samples(request.metadata.sample_metadata, request.settings[filter]));
  };
  const bool has_train = request.settings.has(kTrainFilter);
  if (!has_train &&
      (request.training_dataset == nullptr || !request.settings.has(kGalleryFilter))) {
    refuse("by-attribute requires 'train': a filter like {{subset: [1, 2]}}.");
  }
  Split split{.train = select_samples(has_train ? kTrainFilter : kGalleryFilter),
              .test = select_samples(kTestFilter)};
  if (request.settings.has(kGalleryFilter)) split.gallery = select_samples(kGalleryFilter);
  for (const IndexList* subset : {&split.train, &split.gallery}) {
    IndexList overlap;
    std::ranges::set_intersection(*subset, split.test, std::back_inserter(overlap));
    if (overlap.empty()) continue;
    refuse("'test' overlaps '{}' in {}, such as {}. Narrow one of the filters.",
           subset == &split.train && has_train ? "train" : "gallery",
           pluralize(overlap.size(), "sample"), request.metadata.sample_metadata[overlap[0]].name);
  }
  if (split.gallery == split.train) split.gallery.clear();
  return generate_repeats(
      request, [&](Random /*random*/, std::string& /*note*/) { return std::vector{split}; });
}

}  // namespace

Protocol make_by_attribute_protocol() {
  return {.name = "by-attribute",
          .title = "a fixed split",
          .summary =
              "A fixed split defined by attribute filters. The test samples must not overlap the "
              "training set or the gallery.",
          .parameters = {kTrainFilter, kTestFilter, kGalleryFilter, kRepeats.by_default(1)},
          .split = split_by_filters,
          .reuses_samples = false,
          .accepts_training_dataset = true};
}

}  // namespace facelab
