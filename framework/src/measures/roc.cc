#include "measures/roc.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace facelab {
namespace {

/// Absorbs the rounding of a decimal rate such as 0.001.
constexpr double kRateTolerance = 1e-9;

using Folds = std::span<const SplitResult* const>;

/// Returns a one-versus-rest curve for each class, or only for `positive_class` if it is set, from
/// the pooled margins of `folds`. Empty unless each class has both positive and negative probes, or
/// `skips_absent_classes` is set.
std::vector<RocCurve> build_margin_curves(Folds folds, const DatasetInfo& dataset,
                                          std::optional<std::uint32_t> positive_class,
                                          bool skips_absent_classes) {
  struct Margins {
    std::vector<double> positives;
    std::vector<double> negatives;
  };
  std::map<std::uint32_t, Margins> margins_by_class;
  const bool is_binary = positive_class.has_value();
  for (const SplitResult* fold : folds) {
    const auto stored_margins = fold->record.arrays.get(record_arrays::kMargins);
    const auto stored_classes = fold->record.arrays.get(record_arrays::kMarginClasses);
    const std::size_t class_count = stored_classes.size();
    if (class_count == 0) return {};
    // Of two classes, each one's margin is minus the other's, so the first is enough.
    for (std::size_t i = 0; i < stored_margins.size(); i += is_binary ? class_count : 1) {
      const std::uint32_t stored_class = stored_classes[i % class_count];
      const std::uint32_t label = positive_class.value_or(stored_class);
      Margins& margins = margins_by_class[label];
      (dataset.labels[fold->split->test[i / class_count]] == label ? margins.positives
                                                                   : margins.negatives)
          .push_back(label == stored_class ? stored_margins[i] : -stored_margins[i]);
    }
  }
  std::vector<RocCurve> curves;
  for (auto& [label, margins] : margins_by_class) {
    if (!margins.positives.empty() && !margins.negatives.empty()) {
      curves.emplace_back(std::move(margins.positives), std::move(margins.negatives));
    } else if (!skips_absent_classes) {
      return {};
    }
  }
  return curves;
}

std::vector<RocCurve> build_pair_curves(Folds folds) {
  std::vector<RocCurve> curves;
  std::vector<double> genuine_scores;
  std::vector<double> impostor_scores;
  for (const SplitResult* fold : folds) {
    const auto scores = fold->record.arrays.get(record_arrays::kPairScores);
    for (std::size_t i = 0; i < scores.size(); ++i)
      (fold->decisions.pairs->is_genuine[i] != 0 ? genuine_scores : impostor_scores)
          .push_back(scores[i]);
    if (!fold->decisions.has_own_model && fold != folds.back()) continue;
    // Only a subgroup can lack either kind of pair.
    if (genuine_scores.empty() || impostor_scores.empty()) return {};
    curves.emplace_back(std::exchange(genuine_scores, {}), std::exchange(impostor_scores, {}));
  }
  return curves;
}

double compute_mean(const std::vector<RocCurve>& curves, double (RocCurve::*compute)() const) {
  std::vector<double> values;
  std::ranges::transform(curves, std::back_inserter(values), compute);
  return compute_estimate(values).mean;
}

}  // namespace

std::optional<std::uint32_t> find_positive_class(Folds folds, const DatasetInfo& dataset) {
  if (dataset.classes.size() == 2) return dataset.positive_class;
  std::set<std::uint32_t> classes;
  for (const SplitResult* fold : folds) {
    const auto margin_classes = fold->record.arrays.get(record_arrays::kMarginClasses);
    if (fold->split->unenrolled_count > 0 || margin_classes.empty() || margin_classes.size() > 2)
      return std::nullopt;
    classes.insert_range(margin_classes);
    for (const std::uint32_t sample : fold->split->test) classes.insert(dataset.labels[sample]);
  }
  return classes.size() == 2 ? std::optional(*classes.rbegin()) : std::nullopt;
}

std::string describe_positive_class(const DatasetInfo& dataset, std::size_t positive_class) {
  std::string name = dataset.label.title.empty() ? dataset.label.name : dataset.label.title;
  for (const auto& [parameter, value] : dataset.label.swept)
    name += fmt::format(" ({} {})", parameter, value);
  return fmt::format("The positive class of {} is '{}'.", name, dataset.classes[positive_class]);
}

std::size_t count_required_impostors(double false_accept_rate) {
  return static_cast<std::size_t>(std::ceil((1 - kRateTolerance) / false_accept_rate));
}

RocCurve::RocCurve(std::vector<double> genuine_scores, std::vector<double> impostor_scores) {
  std::ranges::sort(genuine_scores);
  std::ranges::sort(impostor_scores);
  const auto get_highest = [](const std::vector<double>& scores) {
    return scores.empty() ? -std::numeric_limits<double>::infinity() : scores.back();
  };
  const auto accept = [](std::vector<double>& scores, double threshold, double& count) {
    for (; !scores.empty() && scores.back() >= threshold; scores.pop_back()) ++count;
  };
  while (!genuine_scores.empty() || !impostor_scores.empty()) {
    const double threshold = std::max(get_highest(genuine_scores), get_highest(impostor_scores));
    Vertex vertex = vertices_.back();
    accept(genuine_scores, threshold, vertex.true_accepts);
    accept(impostor_scores, threshold, vertex.false_accepts);
    vertices_.push_back(vertex);
  }
}

RocCurve::RocCurve(const VerificationCounts& verification) {
  const auto accept_impostors = [this](double count) {
    if (count > vertices_.back().false_accepts)
      vertices_.push_back({count, vertices_.back().true_accepts});
  };
  for (const std::uint64_t false_accepts : verification.false_accepts) {
    const auto count = static_cast<double>(false_accepts);
    accept_impostors(count);
    vertices_.push_back({count, vertices_.back().true_accepts + 1});
  }
  accept_impostors(static_cast<double>(verification.impostor_count));
}

Fraction RocCurve::find_true_accept_rate(double false_accept_rate) const {
  const Vertex& totals = vertices_.back();
  const double allowed_count = false_accept_rate * totals.false_accepts * (1 + kRateTolerance);
  if (allowed_count < 1) return {};
  const auto next = std::ranges::upper_bound(vertices_, allowed_count, {}, &Vertex::false_accepts);
  return {std::prev(next)->true_accepts, totals.true_accepts};
}

Interval RocCurve::interpolate(double false_accept_rate) const {
  const auto get_rate = [this](const Vertex& vertex) { return get_false_accept_rate(vertex); };
  const auto at_rate = std::ranges::equal_range(vertices_, false_accept_rate, {}, get_rate);
  const double genuine_count = vertices_.back().true_accepts;
  if (!at_rate.empty()) {
    return {at_rate.front().true_accepts / genuine_count,
            at_rate.back().true_accepts / genuine_count};
  }
  const Vertex& left = *std::prev(at_rate.begin());
  const Vertex& right = *at_rate.begin();
  const double weight = (false_accept_rate - get_rate(left)) / (get_rate(right) - get_rate(left));
  const double rate = std::lerp(left.true_accepts, right.true_accepts, weight) / genuine_count;
  return {rate, rate};
}

double RocCurve::compute_equal_error_rate() const {
  const auto get_false_reject_rate = [total = vertices_.back().true_accepts](const Vertex& vertex) {
    return (total - vertex.true_accepts) / total;
  };
  const auto get_difference = [&](const Vertex& vertex) {
    return get_false_accept_rate(vertex) - get_false_reject_rate(vertex);
  };
  // The difference rises from −1 at the first vertex to 1 at the last.
  const auto right = std::ranges::lower_bound(vertices_, 0.0, {}, get_difference);
  const Vertex& left = *std::prev(right);
  if (left.true_accepts == right->true_accepts) return get_false_reject_rate(left);
  return std::lerp(get_false_accept_rate(left), get_false_accept_rate(*right),
                   get_difference(left) / (get_difference(left) - get_difference(*right)));
}

double RocCurve::compute_area() const {
  double doubled_area = 0;
  for (std::size_t i = 1; i < vertices_.size(); ++i) {
    doubled_area += (vertices_[i].false_accepts - vertices_[i - 1].false_accepts) *
                    (vertices_[i].true_accepts + vertices_[i - 1].true_accepts);
  }
  return doubled_area / (2 * vertices_.back().false_accepts * vertices_.back().true_accepts);
}

std::vector<double> RocCurve::list_false_accept_rates() const {
  std::vector<double> rates;
  rates.reserve(vertices_.size());
  for (const Vertex& vertex : vertices_) rates.push_back(get_false_accept_rate(vertex));
  return rates;
}

void RocCurves::finalize() {
  const std::vector<const SplitResult*> folds = std::exchange(folds_, {});
  // A bootstrap replicate has half of the probes, or of the classes, of a repeat that has a value.
  const bool is_replicate = extent() == Repeat::Extent::kReplicate;
  if (folds.at(0)->has_pairs()) {
    auc_curves = build_pair_curves(folds);
    std::array<std::size_t, 2> counts{};  // By PairList::is_genuine.
    for (const SplitResult* fold : folds) {
      for (const std::uint32_t is_genuine : fold->decisions.pairs->is_genuine)
        ++counts.at(is_genuine);
    }
    if (auc_curves.size() == 1 || is_replicate ||
        std::ranges::min(counts) >= kMinProbesPerFold * folds.size())
      rate_curves = auc_curves;
    return;
  }
  positive_class = find_positive_class(folds, dataset());
  has_margins = !folds.at(0)->record.arrays.get(record_arrays::kMarginClasses).empty();
  for (const SplitResult* fold : folds) {
    std::vector<RocCurve> curves =
        build_margin_curves({&fold, 1}, dataset(), positive_class, is_replicate);
    if (curves.empty()) {
      auc_curves = build_margin_curves(folds, dataset(), positive_class, is_replicate);
      is_auc_pooled = !auc_curves.empty();
      break;
    }
    std::ranges::move(curves, std::back_inserter(auc_curves));
  }

  std::size_t test_count = 0;
  std::size_t genuine_count = 0;
  for (const SplitResult* fold : folds) {
    test_count += fold->split->test.size();
    genuine_count += fold->record.verification.false_accepts.size();
  }
  const auto are_folds_small = [&](std::size_t probe_count) {
    return folds.size() > 1 &&
           (is_replicate ? 2 : 1) * probe_count < kMinProbesPerFold * folds.size();
  };
  if (positive_class) {
    are_rates_pooled = !auc_curves.empty() && (is_auc_pooled || are_folds_small(test_count));
    rate_curves = are_rates_pooled
                      ? build_margin_curves(folds, dataset(), positive_class, is_replicate)
                      : auc_curves;
    return;
  }
  if (are_folds_small(genuine_count) && !is_replicate) return;
  for (const SplitResult* fold : folds) {
    const VerificationCounts& counts = fold->record.verification;
    if (!counts.false_accepts.empty()) rate_curves.emplace_back(counts);
  }
}

Fraction RocCurves::find_true_accept_rate(double false_accept_rate) const {
  std::vector<Fraction> rates;
  for (const RocCurve& curve : rate_curves) {
    if (rates.emplace_back(curve.find_true_accept_rate(false_accept_rate)).is_nan()) return {};
  }
  return rates.size() == 1 ? rates[0] : Fraction{compute_estimate(rates).mean};
}

double RocCurves::compute_equal_error_rate() const {
  return compute_mean(rate_curves, &RocCurve::compute_equal_error_rate);
}

double RocCurves::compute_area() const { return compute_mean(auc_curves, &RocCurve::compute_area); }

void OpenSetCurve::add(const SplitResult& result) {
  // A repeat with unenrolled probes has one split, so scores of different models are never pooled.
  const bool is_first_split = enrolled_probe_count_ == 0;
  enrolled_probe_count_ += result.split->test.size();
  if (!is_first_split) return;
  const NamedArrays& arrays = result.record.arrays;
  unenrolled_scores_.assign_range(arrays.get(record_arrays::kUnenrolledScores));
  if (!has_unenrolled_probes()) return;
  const auto scores = arrays.get(record_arrays::kPredictedScores);
  const auto ranks = arrays.get(record_arrays::kRanks);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (ranks[i] == 1) correct_scores_.push_back(scores[i]);
  }
}

void OpenSetCurve::finalize() {
  std::ranges::sort(unenrolled_scores_, std::greater());
  std::ranges::sort(correct_scores_, std::greater());
}

Fraction OpenSetCurve::find_identification_rate(double false_alarm_rate) const {
  const auto allowed_count = static_cast<std::size_t>(
      false_alarm_rate * static_cast<double>(unenrolled_scores_.size()) * (1 + kRateTolerance));
  if (allowed_count == 0) return {};
  const double threshold = allowed_count < unenrolled_scores_.size()
                               ? unenrolled_scores_[allowed_count]
                               : -std::numeric_limits<double>::infinity();
  const auto accepted_count = std::ranges::lower_bound(correct_scores_, threshold, std::greater()) -
                              correct_scores_.begin();
  return {static_cast<double>(accepted_count), static_cast<double>(enrolled_probe_count_)};
}

}  // namespace facelab
