#include <facelab/files.h>
#include <facelab/plugin.h>
#include <facelab/text.h>

using namespace facelab;

namespace {

constexpr auto kPath =
    Path("path", "A text file with lines such as `1 3:0.5 17:-2`, optionally gzip-compressed.")
        .required();

struct SparseEntry {
  Index sample;
  Index feature;
  double value;
};

std::string_view consume_token(std::string_view& line) {
  line = trim(line);
  const std::string_view token = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(token.size());
  return token;
}

/// Appends the `index:value` pairs of `line`, the text after the label of `sample`, to `entries`.
void parse_entries(std::string_view line, Index sample, std::vector<SparseEntry>& entries) {
  double previous_feature = -1;
  for (std::string_view token; !(token = consume_token(line)).empty();) {
    if (token.starts_with("qid:")) continue;
    const std::size_t colon = token.find(':');
    const double feature = parse_number(token.substr(0, colon)).value_or(-1);
    const auto value =
        colon != std::string_view::npos ? parse_number(token.substr(colon + 1)) : std::nullopt;
    if (!value || feature < 0 || feature != std::floor(feature)) {
      refuse("'{}' is not a feature index and a finite value, as in 3:0.5", token);
    }
    if (feature <= previous_feature)
      refuse("feature {} comes after {}; the indices must be increasing", feature,
             previous_feature);
    if ((feature + 1) * static_cast<double>(sample + 1) > kMaxDenseValueCount) {
      refuse("the dense table exceeds the limit of {} values", kMaxDenseValueCount);
    }
    entries.push_back({sample, static_cast<Index>(previous_feature = feature), *value});
  }
}

Collection read(const Settings& settings) {
  const std::string path = settings[kPath].string();
  const std::string text = decode_text(read_decompressed(path), path);
  Collection collection;
  std::vector<SparseEntry> entries;
  std::size_t line_number = 0;
  for (std::string_view line : split_lines(text)) {
    ++line_number;
    line = line.substr(0, line.find('#'));
    const std::string_view token = consume_token(line);
    if (token.empty()) continue;
    try {
      const std::optional<double> label = parse_number(token);
      if (!label) refuse("'{}' is not a single numeric class label", token);
      parse_entries(line, collection.samples.size(), entries);
      collection.samples.push_back({fmt::format("sample {}", collection.samples.size() + 1),
                                    {{"class", fmt::format("{}", *label + 0.0)}}});
    } catch (const InputError& error) {
      refuse("{}:{}: {}.", path, line_number, error.what());
    }
  }
  if (entries.empty()) refuse("{}: the file contains no features.", path);
  const Index index_base =
      std::min<Index>(std::ranges::min(entries, {}, &SparseEntry::feature).feature, 1);
  const Index feature_count =
      std::ranges::max(entries, {}, &SparseEntry::feature).feature + 1 - index_base;
  if (feature_count * collection.samples.size() > kMaxDenseValueCount) {
    refuse("{}: the dense table exceeds the limit of {} values.", path, kMaxDenseValueCount);
  }
  collection.features.zeros(feature_count, collection.samples.size());
  for (const SparseEntry& entry : entries)
    collection.features.at(entry.feature - index_base, entry.sample) = entry.value;
  return collection;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "libsvm",
          .summary = "A sparse table in LIBSVM (SVMlight) format",
          .manual =
              "Feature indices are 1-based, or 0-based if any line has the index 0. Omitted "
              "features are zero.",
          .parameters = {kPath},
          .role = Reader{read}};
}
