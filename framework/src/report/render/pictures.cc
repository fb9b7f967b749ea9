#include "report/render/pictures.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include <png.h>

#include "facelab/error.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxPicturesPerMontage = 20;
constexpr std::size_t kMaxMontageCount = 120;

class MontageList {
 public:
  void add(const std::string& title, Picture picture) {
    auto montage = std::ranges::find(montages, title, &Montage::title);
    if (montage == montages.end() && montages.size() == kMaxMontageCount) return;
    if (montage == montages.end()) montage = montages.insert(montage, {title, {}});
    if (montage->pictures.size() < kMaxPicturesPerMontage)
      montage->pictures.push_back(std::move(picture));
  }

  std::vector<Montage> montages;
};

/// Adds the pictures of the first probe under each noise. A swept noise gives one montage.
void add_noise_montages(const Results& results, const KeyFormatter& key_formatter,
                        std::uint32_t split_set, std::uint32_t pipeline, MontageList& list) {
  const std::vector<NoiseInfo>& noises = results.manifest().noises;
  for (std::uint32_t noise = 0; noise < noises.size(); ++noise) {
    const Cell cell{split_set, noise, pipeline};
    const Variable level{Axis::kNoise, noises[noise].level_name};
    const std::optional<std::string> value = key_formatter.find_value(cell, level);
    const std::string noise_suffix = value ? ", " + key_formatter.format_noise(noise, {level}) : "";
    const std::string caption =
        value ? level.name + " " + *value : key_formatter.format_noise(noise);
    Artifacts artifacts = results.load_artifacts(cell);
    for (Picture& picture : artifacts.pictures) {
      if (picture.group != kProbeGroup || (noises.size() == 1 && caption == "none")) continue;
      picture.caption = caption;
      list.add(fmt::format("One image under noise: {}{}", key_formatter.format_dataset(split_set),
                           noise_suffix),
               picture);
    }
    for (Picture& picture : artifacts.explanation) {
      picture.caption = picture.caption.empty() ? caption : caption + ": " + picture.caption;
      list.add(fmt::format("{}: {}, {}{}", picture.group, key_formatter.format_pipeline(pipeline),
                           key_formatter.format_dataset(split_set), noise_suffix),
               picture);
    }
  }
}

/// Adds the false matches and the false non-matches of the first repeat of `cell` whose scores are
/// farthest from their folds' thresholds.
void add_pair_errors(const Results& results, const std::string& subject, Cell cell,
                     MontageList& list) {
  const std::vector<std::string>& names = results.get_dataset(cell.split_set).sample_names;
  const Repeat repeat = std::move(results.load_repeats(cell)[0]);
  std::array<std::multimap<double, Picture, std::greater<>>, 2> errors;  // By PairList::is_genuine.
  for (std::uint32_t k = 0; repeat.is_ok() && k < repeat.folds.size(); ++k) {
    const auto& [split, record, is_correct, decisions] = repeat.folds[k];
    std::vector<Picture> pictures = results.load_artifacts(cell, k).pictures;
    std::erase_if(pictures, [&](const Picture& picture) {
      return picture.group != kPairGroup || is_correct.at(picture.pair_index);
    });
    for (std::size_t j = 0; j < pictures.size(); j += 2) {
      const std::size_t i = pictures[j].pair_index;
      const double score = record.arrays.get(record_arrays::kPairScores)[i];
      Picture picture = tile_pictures({pictures[j], pictures.at(j + 1)}, 2);
      picture.caption = fmt::format("{} and {}: score {:.3g}, threshold {:.3g}",
                                    names[decisions.pairs->references[i]],
                                    names[decisions.pairs->probes[i]], score, decisions.threshold);
      errors.at(decisions.pairs->is_genuine[i])
          .emplace(std::abs(score - decisions.threshold), std::move(picture));
    }
  }
  for (const bool is_genuine : {false, true}) {
    const std::string title =
        fmt::format("Worst false {}: {}", is_genuine ? "non-matches" : "matches", subject);
    for (const auto& [margin, picture] :
         errors.at(is_genuine ? 1 : 0) | std::views::take(kMaxPairPictureCount))
      list.add(title, picture);
  }
}

/// Returns `picture` with the name of its sample or class in its caption.
Picture complete_caption(Picture picture, const DatasetInfo& dataset) {
  if (picture.caption_sample_index >= 0)
    picture.caption += dataset.sample_names.at(picture.caption_sample_index);
  if (picture.caption_class_index >= 0)
    picture.caption += dataset.classes.at(picture.caption_class_index);
  return picture;
}

/// Adds the worst errors of one pipeline under each of ReportOptions::error_noises.
void add_error_montages(const Results& results, const KeyFormatter& key_formatter, Cell cell,
                        MontageList& list) {
  const Manifest& manifest = results.manifest();
  const bool is_among_model_pictures = manifest.report.error_noises.empty();
  for (const std::uint32_t noise :
       is_among_model_pictures ? IndexList{0} : manifest.report.error_noises) {
    cell.noise = noise;
    const ArtifactRequest request =
        manifest.get_artifact_request({cell.split_set, 0, noise, cell.pipeline});
    if (!(is_among_model_pictures ? request.model : request.errors)) continue;
    std::string subject = key_formatter.format_pipeline(cell.pipeline) + ", " +
                          key_formatter.format_dataset(cell.split_set);
    if (!is_among_model_pictures && manifest.has_noise())
      subject += ", " + (manifest.noises[noise].is_identity() ? "clean"
                                                              : key_formatter.format_noise(noise));
    if (manifest.split_sets[cell.split_set].has_pairs())
      add_pair_errors(results, subject, cell, list);
    for (const Picture& picture : results.load_artifacts(cell).pictures) {
      if (picture.group == kMisclassifiedGroup)
        list.add(picture.group + ": " + subject,
                 complete_caption(picture, results.get_dataset(cell.split_set)));
    }
  }
}

}  // namespace

std::vector<Montage> collect_montages(const Results& results, const KeyFormatter& key_formatter,
                                      std::vector<std::string>& errors) {
  const Manifest& manifest = results.manifest();
  MontageList list;
  for (std::uint32_t split_set = 0; split_set < manifest.split_sets.size(); ++split_set) {
    for (std::uint32_t pipeline = 0; pipeline < manifest.pipelines.size(); ++pipeline) {
      const ArtifactRequest request = manifest.get_artifact_request({split_set, 0, 0, pipeline});
      add_error_montages(results, key_formatter, {split_set, 0, pipeline}, list);
      if (!request.model) continue;
      add_noise_montages(results, key_formatter, split_set, pipeline, list);
      const Artifacts artifacts = results.load_artifacts({split_set, 0, pipeline});
      const std::string source_name =
          key_formatter.format_pipeline(pipeline) + ", " + key_formatter.format_dataset(split_set);
      if (!artifacts.picture_error.empty()) {
        errors.push_back(
            fmt::format("pictures of {} are missing: {}", source_name, artifacts.picture_error));
      }
      for (const Picture& picture : artifacts.pictures) {
        if (picture.group == kProbeGroup || picture.group == kPairGroup ||
            picture.group == kMisclassifiedGroup)
          continue;
        list.add(picture.group + ": " +
                     (picture.group == kMeanGroup || picture.group == kAlignedGroup
                          ? key_formatter.format_dataset(split_set)
                          : source_name),
                 complete_caption(picture, results.get_dataset(split_set)));
      }
    }
  }
  return std::move(list.montages);
}

std::string encode_png(const Picture& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.width;
  image.height = picture.height;
  image.format = picture.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.pixels.data(), 0,
                                nullptr) == 0) {
    fail("cannot encode a PNG: {}", image.message);
  }
  bytes.resize(size);
  return bytes;
}

Picture tile_pictures(const std::vector<Picture>& pictures, std::size_t column_count) {
  constexpr std::uint32_t kGap = 4;
  const auto find_maximum = [&](std::uint32_t Picture::* member) {
    return std::ranges::max(pictures | std::views::transform(member));
  };
  const std::size_t x_step = find_maximum(&Picture::width) + kGap;
  const std::size_t y_step = find_maximum(&Picture::height) + kGap;
  Picture combined;
  const std::size_t channels = combined.channels = find_maximum(&Picture::channels);
  combined.width = column_count * x_step - kGap;
  combined.height = (pictures.size() + column_count - 1) / column_count * y_step - kGap;
  combined.pixels.assign(channels * combined.width * combined.height, 255);
  for (std::size_t k = 0; k < pictures.size(); ++k) {
    const Picture& picture = pictures[k];
    const std::size_t corner =
        k / column_count * y_step * combined.width + k % column_count * x_step;
    for (std::size_t i = 0; i < channels * picture.width * picture.height; ++i) {
      const std::size_t pixel = i / channels;
      const std::size_t position =
          corner + pixel / picture.width * combined.width + pixel % picture.width;
      combined.pixels[channels * position + i % channels] =
          picture.pixels.at(picture.channels * pixel + i % picture.channels);
    }
  }
  return combined;
}

}  // namespace facelab
