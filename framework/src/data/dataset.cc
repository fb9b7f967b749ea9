#include "data/dataset.h"

#include <memory_resource>
#include <unordered_map>

#include "data/class_labels.h"
#include "data/face_detection.h"
#include "data/feature_scales.h"
#include "data/identifier_columns.h"
#include "data/image_loading.h"
#include "data/leakage_detection.h"
#include "data/samples/underflow.h"
#include "experiment/language.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {
namespace {

FeatureNames get_feature_names(const Collection& collection) {
  const Index feature_count = collection.features.n_rows;
  if (collection.feature_names.size() == feature_count) return {collection.feature_names};
  FeatureNames numbered_names{.names = {}, .unnamed_feature_count = feature_count};
  for (Index i = 0; i < feature_count; ++i) numbered_names.names.push_back(std::to_string(i + 1));
  return numbered_names;
}

/// Removes the features that would leak the class from `values` (feature_count × sample_count) and
/// from `dataset.features`, with warnings: `row_index_features`, and significant class codes.
/// Features that `keep_features` names are kept.
void remove_leaky_features(const std::vector<LeakyFeature>& row_index_features,
                           const Settings& settings, arma::mat& values, Dataset& dataset) {
  std::map<Index, const char*, std::greater<>> reasons_by_feature;
  const ClassCodes codes = find_class_codes(values, dataset.labels);
  for (const auto& group : {row_index_features, codes.significant}) {
    for (const auto& [feature, reason] : group) reasons_by_feature.emplace(feature, reason);
  }
  std::vector<std::string>& names = dataset.features.names;
  for (const std::string& name : settings[language::kKeepFeatures]) {
    const auto kept = std::ranges::find(names, normalize_unicode(name));
    if (kept == names.end())
      refuse("'keep_features': there is no feature '{}'.{}", name, format_suggestion(name, names));
    reasons_by_feature.erase(kept - names.begin());
  }
  std::vector<std::string> chance_names;
  for (const Index feature : codes.plausible_by_chance)
    chance_names.push_back("'" + names[feature] + "'");
  if (!chance_names.empty()) {
    dataset.warnings.push_back(fmt::format(
        "the feature {} is constant within each class, but is kept since chance can explain that; "
        "remove it if it encodes the class",
        join_truncated(chance_names, 3)));
  }
  std::map<std::string, std::vector<std::string>> names_by_reason;
  std::vector<Index> removed_rows;
  for (const auto& [feature, reason] : reasons_by_feature) {
    names_by_reason[reason].insert(names_by_reason[reason].begin(), "'" + names[feature] + "'");
    names.erase(names.begin() + static_cast<long>(feature));
    removed_rows.push_back(feature);
  }
  for (const auto& [reason, removed_names] : names_by_reason) {
    dataset.warnings.push_back(
        fmt::format("the feature {} {}, so it is excluded ('keep_features' keeps it)",
                    join_truncated(removed_names), reason));
  }
  if (names.empty()) refuse("no feature remains: {}.", join(dataset.warnings, "; "));
  if (!removed_rows.empty()) values.shed_rows(arma::uvec(removed_rows));
}

/// Moves the columns `source_indices` of `collection.features` into the result, without leaky
/// features. Sets `dataset.features`.
Samples load_table(Collection& collection, const std::vector<Index>& source_indices,
                   const Settings& settings, Dataset& dataset) {
  constexpr double kMaxAbsValue = 1e30;  // Scores are stored in single precision.
  dataset.features = get_feature_names(collection);
  const std::vector<LeakyFeature> row_index_features = find_row_index_features(collection.features);
  arma::mat values = std::move(collection.features);
  if (source_indices.size() < values.n_cols)
    values = values.cols(arma::uvec(source_indices)).eval();
  if (values.empty()) refuse("the samples have no features.");
  parallel_for_chunked(values.n_cols, [&](Index i) {
    const double* value = std::find_if_not(values.begin_col(i), values.end_col(i),
                                           [](double x) { return std::abs(x) < kMaxAbsValue; });
    if (value == values.end_col(i)) return;
    refuse("{}, feature {}: {} is not a number below {}.", collection.samples[i].name,
           value - values.begin_col(i) + 1, *value, kMaxAbsValue);
  });
  if (!collection.is_synthetic)
    remove_leaky_features(row_index_features, settings, values, dataset);
  const Format format{.width = values.n_rows, .has_one_scale = has_one_scale(values)};
  return {format, std::move(values)};
}

/// Returns, for each of `keys`, the index of its first occurrence.
arma::uvec find_first_occurrences(const std::vector<Key>& keys) {
  const auto hash = [](const Key& key) { return key.words[0]; };
  std::pmr::monotonic_buffer_resource node_memory;
  std::pmr::unordered_map<Key, Index, decltype(hash)> first_index_by_key(keys.size(), hash, {},
                                                                         &node_memory);
  arma::uvec first_indices(keys.size());
  for (Index i = 0; i < keys.size(); ++i)
    first_indices[i] = first_index_by_key.emplace(keys[i], i).first->second;
  return first_indices;
}

/// Sets the sample keys, the fingerprint and the first occurrences of `dataset`. Warns if identical
/// samples have different labels.
void compute_keys_and_duplicates(Dataset& dataset) {
  const Samples& samples = *dataset.samples;
  std::vector<Key>& keys = dataset.sample_keys;
  keys.resize(dataset.size());
  parallel_for_chunked(keys.size(), [&](Index i) { keys[i] = Key().with_bytes(samples.raw(i)); });
  const Format& format = samples.format();
  dataset.fingerprint = Key().with(format.width, format.height, format.is_image, format.white, keys,
                                   arma::conv_to<std::vector<Index>>::from(dataset.labels));

  dataset.first_occurrences = find_first_occurrences(keys);
  std::vector<std::string> conflicts;
  for (Index i = 0; i < keys.size(); ++i) {
    const Index first = dataset.first_occurrences[i];
    if (dataset.labels[first] != dataset.labels[i]) {
      conflicts.push_back(dataset.sample_metadata[first].name + " = " +
                          dataset.sample_metadata[i].name);
    }
  }
  if (!conflicts.empty()) {
    dataset.warnings.push_back("the same sample is in two classes: " +
                               join_truncated(conflicts, 3));
  }
}

/// Warns about the first two class names that differ only in case or in number format.
void warn_about_similar_class_names(Dataset& dataset) {
  std::map<std::string, std::string> names_by_canonical_form;
  for (const std::string& name : dataset.classes) {
    const std::optional<double> number = parse_number(name);
    const auto [other, is_new] = names_by_canonical_form.emplace(
        number ? fmt::format("{}", *number) : to_lowercase(name), name);
    if (is_new) continue;
    dataset.warnings.push_back(
        fmt::format("'{}' and '{}' are treated as different classes", other->second, name));
    return;
  }
}

/// A spurious row or a misspelled label appears as a class of one sample among larger classes.
void warn_about_singleton_classes(Dataset& dataset) {
  const arma::uvec sizes = dataset.compute_class_sizes();
  std::vector<std::string> singleton_names;
  for (const Index label : arma::uvec(arma::find(sizes == 1)))
    singleton_names.push_back("'" + dataset.classes[label] + "'");
  if (!singleton_names.empty() && arma::median(sizes) > 1)
    dataset.warnings.push_back("only one sample is of class " + join_truncated(singleton_names, 4));
}

/// Returns the index of `positive_class` in `classes`. The default is the last in natural order.
Index find_positive_class(const Settings& settings, const std::vector<std::string>& classes) {
  const std::optional<std::string> name = settings.find(language::kPositiveClass);
  if (!name) return classes.size() - 1;
  if (classes.size() != 2)
    refuse("'positive_class' requires exactly 2 classes; got {}. Select two with 'where'.",
           classes.size());
  const auto found = std::ranges::find(classes, normalize_unicode(*name));
  if (found == classes.end())
    refuse("'positive_class' must be '{}' or '{}'; got '{}'.", classes[0], classes[1], *name);
  return found - classes.begin();
}

/// Returns the settings of `source`, with the file paths of its dataset card resolved against
/// `path`.
Settings make_reader_settings(const DatasetSource& source) {
  Settings settings = source.settings;
  settings.scalars.insert_range(source.reader_only_settings);
  for (const auto& [parameter, names] : source.card ? source.card->files : Fields()) {
    settings.scalars[parameter] = source.settings[Path("path", "")] / join(names, "/");
  }
  return settings;
}

/// Finds each image's face. Removes the images that `no_face` excludes from `collection.samples`
/// and `source_indices`, and records those without a face in `dataset`.
void find_faces(const DatasetSource& source, const GeometricNormalizer& normalizer,
                double max_bytes, Collection& collection, std::vector<Index>& source_indices,
                Dataset& dataset) {
  const auto read_image = [&](Index i, ColorMode mode) {
    return read_collection_image(collection, source_indices[i], mode);
  };
  const std::size_t thread_count =
      source.detector
          ? compute_reader_thread_count(read_image(0, get_detector_color_mode(*source.detector)),
                                        normalizer, max_bytes)
          : 1;
  const FaceSearch search(source.detector.get(), normalizer, collection.samples, read_image,
                          thread_count);
  dataset.warnings.append_range(search.warnings);
  dataset.no_face_names = search.no_face_names;
  dataset.has_center_crops = normalizer.crops_without_face();
  if (search.kept_indices.size() == source_indices.size()) return;
  if (search.kept_indices.empty())
    refuse("no face was found in any of the {}.", pluralize(source_indices.size(), "image"));

  std::vector<std::string> emptied_classes = extract_attribute(collection.samples, "class").values;
  keep_indices(collection.samples, search.kept_indices);
  keep_indices(source_indices, search.kept_indices);
  for (const std::string& name : extract_attribute(collection.samples, "class").values)
    std::erase(emptied_classes, name);
  dataset.warnings.push_back(
      "photographs with no face are excluded" +
      (emptied_classes.empty() ? "" : ", and with them all of " + join(emptied_classes)));
}

/// Returns the images `source_indices` of `collection`, in the dataset's `color`. Records in
/// `dataset` whether that discards color.
Samples load_selected_images(const Collection& collection, const std::vector<Index>& source_indices,
                             const Settings& settings, const GeometricNormalizer& normalizer,
                             double max_bytes, Dataset& dataset) {
  const ColorMode mode = settings.is(language::kColor, "rgb") ? ColorMode::kRgb : ColorMode::kGray;
  const auto read_image = [&](Index i) {
    return read_collection_image(collection, source_indices[i], mode);
  };
  auto [samples, has_discarded_color] =
      load_images(collection.samples, read_image, normalizer, max_bytes,
                  compute_reader_thread_count(read_image(0), normalizer, max_bytes));
  dataset.has_discarded_color = has_discarded_color;
  if (has_discarded_color && mode == ColorMode::kRgb)
    refuse("'color: rgb' requires a reader that sets Collection::color_image; this one gave gray.");
  if (has_discarded_color) {
    dataset.inferred_settings.emplace_back(settings.has(language::kColor)
                                               ? "color converted to gray"
                                               : "color converted to gray ('color: rgb' keeps it)");
  }
  return std::move(samples);
}

Dataset read_and_validate_dataset(const DatasetSource& source, double max_bytes) {
  const GeometricNormalizer normalizer(source.settings);
  Collection collection = source.spec.role<Reader>().read(make_reader_settings(source));
  const std::size_t sample_count = collection.samples.size();
  if (sample_count == 0) refuse("there are no samples.");
  if (!collection.image && collection.features.n_cols != sample_count) {
    refuse("the reader returned {} samples, but features for {}.", sample_count,
           collection.features.n_cols);
  }
  if (!collection.image && normalizer.modifies_images()) {
    refuse("this is a table, so 'white', 'align', 'crop' and 'resize' do not apply.");
  }
  if (!collection.image && source.settings.is(language::kColor, "rgb"))
    refuse("this is a table, so 'color' does not apply. If its rows are images, set 'size'.");
  extract_identifiers(collection, source.settings);
  merge_integer_labels(collection.samples);
  parallel_for_chunked(sample_count, [&](Index i) {
    for (auto& [name, value] : collection.samples[i].attributes) value = normalize_unicode(value);
  });
  std::vector<Index> source_indices =
      select_samples(collection, source.card.get(), source.settings);

  Dataset dataset;
  dataset.warnings = std::move(collection.warnings);
  dataset.inferred_settings = std::move(collection.inferred_settings);
  dataset.is_aligned = source.settings.has(language::kAlign);
  if (dataset.is_aligned)
    find_faces(source, normalizer, max_bytes, collection, source_indices, dataset);
  Attribute classes = extract_attribute(collection.samples, "class");
  check_missing_labels(classes, collection.samples, source.settings);
  dataset.classes = std::move(classes.values);
  dataset.labels = arma::conv_to<arma::uvec>::from(classes.value_indices);
  if (dataset.classes.size() < 2) {
    refuse("all {} are of one class, '{}'. At least two classes are required.",
           pluralize(dataset.size(), "sample"), dataset.classes[0]);
  }
  dataset.positive_class = find_positive_class(source.settings, dataset.classes);
  dataset.samples = std::make_shared<Samples>(
      collection.image ? load_selected_images(collection, source_indices, source.settings,
                                              normalizer, max_bytes, dataset)
                       : load_table(collection, source_indices, source.settings, dataset));
  check_underflow(Batch(dataset.samples));
  dataset.sample_metadata = std::move(collection.samples);
  for (Collection::Sample& sample : dataset.sample_metadata)
    sample.name = normalize_unicode(sample.name);
  dataset.skipped_files = std::move(collection.skipped_files);
  dataset.is_synthetic = collection.is_synthetic;
  compute_keys_and_duplicates(dataset);
  warn_about_similar_class_names(dataset);
  warn_about_singleton_classes(dataset);
  if (const Samples& samples = *dataset.samples;
      samples.format().white > 0 && !samples.is_bytes() &&
      samples.values().max() < samples.format().white / 2) {
    dataset.warnings.push_back(fmt::format(
        "the maximum pixel value is {}, but the white level is {}; set 'white' to change it",
        samples.values().max(), samples.format().white));
  }

  const Card* card = source.card.get();
  if (card != nullptr && !card->fingerprint.empty() && dataset.size() == card->sample_count &&
      !normalizer.modifies_images() && !source.settings.has(language::kClassBy) &&
      dataset.samples->format().channels == 1 && dataset.fingerprint.hex() != card->fingerprint) {
    dataset.warnings.emplace_back("the pixels do not match the fingerprint in the dataset card");
  }
  return dataset;
}

}  // namespace

arma::uvec Dataset::compute_class_sizes() const {
  arma::uvec sizes(classes.size());
  for (const Index label : labels) ++sizes[label];
  return sizes;
}

std::string Dataset::describe() const {
  const Format& format = samples->format();
  const std::string origin =
      std::string(is_synthetic ? "synthetic " : "") + (format.channels > 1 ? "RGB " : "");
  return fmt::format("{} of {} in {}",
                     pluralize(size(), origin + (format.is_image ? "image" : "sample")),
                     format.is_image ? fmt::format("{}x{}", format.width, format.height)
                                     : pluralize(format.width, "feature"),
                     pluralize(classes.size(), "class"));
}

CombinedLabels::CombinedLabels(const Dataset& dataset, const Dataset* training_dataset)
    : labels(dataset.labels),
      first_occurrences(dataset.first_occurrences),
      class_names(dataset.classes) {
  if (training_dataset == nullptr) return;
  class_names.append_range(training_dataset->classes);
  labels = arma::join_cols(dataset.labels, training_dataset->labels + dataset.classes.size());
  std::vector<Key> keys = dataset.sample_keys;
  keys.append_range(training_dataset->sample_keys);
  first_occurrences = find_first_occurrences(keys);
}

Dataset load_dataset(const DatasetSource& source, double max_bytes) {
  try {
    return read_and_validate_dataset(source, max_bytes);
  } catch (const std::exception& error) {
    refuse("{}: {}: {}", source.spec.location, source.spec.name, error.what());
  }
}

}  // namespace facelab
