// Selects the array of samples and the array of labels among the arrays of a file.

#include <fmt/ranges.h>

#include "facelab/arrays.h"
#include "facelab/error.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {
namespace {

using ArrayList = std::vector<NamedArray>;

Index count_non_singleton_axes(const NamedArray& array) {
  return array.shape.size() - std::ranges::count(array.shape, 1);
}

bool is_vector(const NamedArray& array) {
  return array.unreadable_reason.empty() && count_non_singleton_axes(array) == 1;
}

bool is_matrix(const NamedArray& array) {
  return array.read_element != nullptr && array.shape.size() == 2 &&
         count_non_singleton_axes(array) == 2 && array.size() > 0;
}

bool matches_label_count(const NamedArray& array, const NamedArray& labels) {
  return array.read_element != nullptr && count_non_singleton_axes(array) > 1 && array.size() > 0 &&
         std::ranges::contains(array.shape, labels.size());
}

bool has_label_array_name(const NamedArray& array) {
  const std::string name = to_lowercase(array.name);
  return name == "gnd" || name == "y" || name == "label" || name == "labels" || name == "target";
}

std::string describe_arrays(const ArrayList& arrays) {
  std::vector<std::string> descriptions;
  for (const NamedArray& array : arrays) {
    descriptions.push_back(fmt::format("{} ({})", array.name,
                                       array.unreadable_reason.empty()
                                           ? fmt::to_string(fmt::join(array.shape, "x"))
                                           : array.unreadable_reason));
  }
  return fmt::format("The file contains: {}.",
                     descriptions.empty() ? "no arrays" : join_truncated(descriptions, 12));
}

/// Throws InputError if an unreadable array is at least as likely to be the labels as `selected`.
void check_no_unreadable_labels(const ArrayList& arrays, const NamedArray& selected) {
  for (const NamedArray& other : arrays) {
    if (!other.might_be_labels || (has_label_array_name(selected) && !has_label_array_name(other)))
      continue;
    refuse(
        "'{}' might be the labels, but cannot be read ({}). If '{}' is the array of labels, "
        "specify it with 'labels'.",
        other.name, other.unreadable_reason, selected.name);
  }
}

/// Returns the arrays of samples and of labels. Names that the user specified restrict the search.
std::pair<const NamedArray*, const NamedArray*> select_arrays(
    const ArrayList& arrays, const std::optional<std::string>& samples_name,
    const std::optional<std::string>& labels_name) {
  using Candidate = std::pair<const NamedArray*, const NamedArray*>;
  std::vector<Candidate> candidates;
  for (const NamedArray& sample_array : arrays) {
    for (const NamedArray& label_array : arrays) {
      if (samples_name.value_or(sample_array.name) == sample_array.name &&
          labels_name.value_or(label_array.name) == label_array.name && is_vector(label_array) &&
          matches_label_count(sample_array, label_array)) {
        candidates.emplace_back(&sample_array, &label_array);
      }
    }
  }
  const auto lacks_label_name = [](const Candidate& candidate) {
    return !has_label_array_name(*candidate.second);
  };
  if (!std::ranges::all_of(candidates, lacks_label_name))
    std::erase_if(candidates, lacks_label_name);
  if (candidates.size() > 1) {
    refuse(
        "several arrays could be the samples and their labels. Name them with 'samples' and "
        "'labels'. {}",
        describe_arrays(arrays));
  }
  if (candidates.empty()) {
    refuse(
        "expected a vector of labels (not one-hot), and an array of samples with an axis of that "
        "length. {}{}",
        describe_arrays(arrays),
        std::ranges::any_of(arrays, is_matrix) ? " If the labels are a column of the matrix, "
                                                 "specify its number, as in 'class_column: 1'."
                                               : "");
  }
  if (!labels_name) check_no_unreadable_labels(arrays, *candidates[0].second);
  return candidates[0];
}

/// Splits the only matrix in `arrays` into the samples (feature_count × sample_count) and the
/// labels (1 × sample_count).
ArrayList split_class_column(const ArrayList& arrays, const Settings& settings) {
  const std::optional<std::string> name = settings.find(kSamplesArrayName);
  const auto is_candidate = [&](const NamedArray& array) {
    return is_matrix(array) && name.value_or(array.name) == array.name;
  };
  if (std::ranges::count_if(arrays, is_candidate) != 1) {
    refuse("'class_column' requires exactly one matrix; name it with 'samples'. {}",
           describe_arrays(arrays));
  }
  const NamedArray& array = *std::ranges::find_if(arrays, is_candidate);
  arma::mat values(array.shape[array.is_column_major ? 0 : 1],
                   array.shape[array.is_column_major ? 1 : 0]);
  for (Index i = 0; i < values.n_elem; ++i) values[i] = array.read_element(array.data.get(), i);
  if (array.is_column_major != settings.is(kSamplesAxis, "last")) arma::inplace_trans(values);
  const Index column = settings[kMatrixClassColumn] - 1;
  if (column >= values.n_rows)
    refuse("'class_column' must be from 1 to {}; got {}.", values.n_rows, column + 1);
  const arma::mat classes = values.row(column);
  if (arma::any(arma::vectorise(classes != arma::floor(classes)))) {
    refuse("column {} of '{}' has non-integer values, so it cannot be the class labels.",
           column + 1, array.name);
  }
  values.shed_row(column);
  ArrayList parts = {NamedArray::from_matrix(array.name, std::move(values)),
                     NamedArray::from_matrix(array.name, classes)};
  parts[0].white = array.white;
  return parts;
}

std::string format_label(const NamedArray& labels, Index index) {
  if (labels.read_element == nullptr && !labels.strings[index].empty())
    return labels.strings[index];
  const double value =
      labels.read_element != nullptr ? labels.read_element(labels.data.get(), index) : NAN;
  if (!(std::abs(value) < 0x1p53)) {
    refuse("label {} of '{}' is missing, or too large to be represented exactly.", index + 1,
           labels.name);
  }
  const auto integer = static_cast<std::int64_t>(value);
  return static_cast<double>(integer) == value ? std::to_string(integer) : fmt::to_string(value);
}

Collection collect_labeled_samples(const NamedArray& samples, const NamedArray& labels,
                                   const Settings& settings, bool is_flattened_by_column) {
  Collection collection;
  collection.samples.resize(labels.size());
  parallel_for_chunked(labels.size(), [&](Index i) {
    collection.samples[i].name = "sample " + std::to_string(i + 1);
    collection.samples[i].attributes.emplace("class", format_label(labels, i));
  });
  set_sample_values(collection, samples, settings, is_flattened_by_column);
  return collection;
}

}  // namespace

Collection make_collection(const ArrayList& arrays, const std::string& source,
                           const std::optional<std::string>& labels_name, const Settings& settings,
                           bool is_flattened_by_column) {
  try {
    if (settings.has(kMatrixClassColumn)) {
      if (labels_name) refuse("specify 'labels' or 'class_column', not both.");
      const ArrayList parts = split_class_column(arrays, settings);
      return collect_labeled_samples(parts[0], parts[1], settings.with(kSamplesAxis.name, "last"),
                                     is_flattened_by_column);
    }
    const auto [sample_array, label_array] =
        select_arrays(arrays, settings.find(kSamplesArrayName), labels_name);
    Collection collection =
        collect_labeled_samples(*sample_array, *label_array, settings, is_flattened_by_column);
    if (!settings.has(kSamplesArrayName) && (!labels_name || arrays.size() > 2)) {
      collection.inferred_settings.push_back(fmt::format("samples from '{}'", sample_array->name));
    }
    if (!labels_name)
      collection.inferred_settings.push_back(fmt::format("classes from '{}'", label_array->name));
    return collection;
  } catch (const InputError& error) {
    refuse("{}: {}", source, error.what());
  }
}

}  // namespace facelab
