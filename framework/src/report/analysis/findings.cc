#include "report/analysis/findings.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "facelab/text.h"
#include "report/analysis/robustness.h"

namespace facelab {
namespace {

/// Returns (value, pipeline index) pairs in descending order of value, without NaN values.
std::vector<std::pair<double, std::uint32_t>> sort_pipelines(
    const Results& results, const std::function<double(std::uint32_t)>& get_value) {
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (std::uint32_t i = 0; i < results.manifest().pipelines.size(); ++i) {
    if (const double value = get_value(i); !std::isnan(value)) ranked.emplace_back(value, i);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  return ranked;
}

std::string describe_best(const Study& study, TestCondition condition) {
  const Results& results = study.results;
  const KeyFormatter& key_formatter = study.key_formatter;
  const auto get_summary = [&](std::uint32_t pipeline) -> const Summary& {
    return study.summary({condition.split_set, condition.noise, pipeline});
  };
  const auto ranked = sort_pipelines(results, [&](std::uint32_t i) {
    return get_summary(i).status == Status::kOk ? get_summary(i).estimates[kAccuracyIndex].mean
                                                : NAN;
  });
  if (ranked.empty()) return "no method gave a result in every repeat.";
  const auto format_accuracy = [&](std::uint32_t i) {
    return fmt::format("{} has {}%", study.caption_formatter.format_pipeline(i),
                       study.format_measure(get_summary(i).estimates[kAccuracyIndex].mean,
                                            {.split_set = condition.split_set}, kAccuracyIndex));
  };
  const std::uint32_t leader = key_formatter.find_reference().value_or(ranked[0].second);
  if (ranked.size() == 1 || get_summary(leader).status != Status::kOk)
    return format_accuracy(ranked[0].second) + ".";
  std::vector<std::string> better_names;
  std::vector<std::string> tied_names;
  for (const auto& [accuracy, pipeline] : ranked) {
    if (get_summary(pipeline).is_tied_with_leader(kAccuracyIndex)) {
      tied_names.push_back(study.caption_formatter.format_pipeline(pipeline));
    } else if (accuracy > get_summary(leader).estimates[kAccuracyIndex].mean) {
      better_names.push_back(study.caption_formatter.format_pipeline(pipeline));
    }
  }
  const char* relation = key_formatter.find_reference() ? "different" : "worse";
  if (better_names.empty() && tied_names.empty())
    return format_accuracy(leader) + ", significantly higher than any other method.";
  if (tied_names.size() + 1 == ranked.size()) {
    return fmt::format("{}, and no other method is significantly {}.", format_accuracy(leader),
                       relation);
  }
  return format_accuracy(leader) +
         (better_names.empty() ? "" : "; significantly better: " + format_list(better_names)) +
         (tied_names.empty()
              ? ""
              : fmt::format("; not significantly {}: {}", relation, format_list(tied_names))) +
         ".";
}

/// Returns a clause such as `DCV is best (90.1%) and CVA worst (70.3%)`, or an empty string if
/// fewer than two pipelines have values.
std::string describe_best_and_worst(const Study& study,
                                    const std::function<double(std::uint32_t)>& get_value) {
  const auto ranked = sort_pipelines(study.results, get_value);
  if (ranked.size() < 2) return "";
  return fmt::format("{} is best ({}%) and {} worst ({}%)",
                     study.caption_formatter.format_pipeline(ranked[0].second),
                     format_decimals(100 * ranked[0].first),
                     study.caption_formatter.format_pipeline(ranked.back().second),
                     format_decimals(100 * ranked.back().first));
}

std::string describe_means(const Study& study, const std::vector<TestCondition>& conditions,
                           const std::string& prefix) {
  if (conditions.size() == 1)
    return study.caption_formatter.capitalize_name(prefix + describe_best(study, conditions[0]));
  const std::string text = describe_best_and_worst(study, [&](std::uint32_t i) {
    double sum = 0;
    for (const auto [split_set, noise] : conditions)
      sum += study.get_sort_key({split_set, noise, i}, 0);
    return std::isinf(sum) ? NAN : sum / static_cast<double>(conditions.size());
  });
  return text.empty() ? ""
                      : capitalize(fmt::format("{}on average over {} conditions, {}.", prefix,
                                               conditions.size(), text));
}

/// Names the two pipelines that are most often the best, or not significantly worse than it.
std::string describe_leaders(const Study& study, const std::vector<TestCondition>& conditions) {
  if (conditions.size() < 2 || study.manifest().pipelines.size() < 2 ||
      study.key_formatter.find_reference())
    return "";
  std::vector<double> counts(study.manifest().pipelines.size());
  for (const Cell cell : list_condition_cells(study, conditions)) {
    const Summary& summary = study.summary(cell);
    counts[cell.pipeline] +=
        summary.status == Status::kOk && (summary.is_tied_with_leader(kAccuracyIndex) ||
                                          !summary.leader_tests.contains(kAccuracyIndex))
            ? 1
            : 0;
  }
  const auto ranked = sort_pipelines(study.results, [&](std::uint32_t i) { return counts[i]; });
  return study.caption_formatter.capitalize_name(fmt::format(
      "{} is the best, or not significantly worse, in {} of {} conditions; next is {}, in {}.",
      study.caption_formatter.format_pipeline(ranked[0].second), ranked[0].first, conditions.size(),
      study.caption_formatter.format_pipeline(ranked[1].second), ranked[1].first));
}

std::vector<std::string> describe_noise_robustness(const Study& study) {
  const std::vector<NoiseCurve> curves = compute_noise_curves(study);
  std::vector<std::string> names;
  for (const NoiseCurve& curve : curves)
    names.push_back(study.caption_formatter.format_name({.noise = curve.conditions.back().noise},
                                                        kNoises, {kLevel}));
  std::vector<std::string> sentences;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::find(names.begin(), name, *name) != name) continue;
    const std::string text = describe_best_and_worst(study, [&](std::uint32_t pipeline) {
      double sum = 0;
      for (std::size_t i = 0; i < curves.size(); ++i)
        sum += names[i] == *name ? curves[i].areas[pipeline] : 0;
      return sum / static_cast<double>(std::ranges::count(names, *name));
    });
    if (!text.empty()) sentences.push_back(fmt::format("Over all levels of {}, {}.", *name, text));
  }
  return sentences;
}

}  // namespace

std::vector<std::string> summarize_findings(const Study& study,
                                            const std::vector<Ranking>& rankings) {
  constexpr std::size_t kMaxSentenceCount = 5;
  const std::vector<NoiseInfo>& noises = study.manifest().noises;
  std::vector<TestCondition> distinct_conditions = study.results.list_conditions();
  std::erase_if(distinct_conditions, [&](TestCondition condition) {
    return noises[condition.noise].canonical_index != condition.noise;
  });
  std::vector<TestCondition> clean_conditions;
  std::ranges::copy_if(
      distinct_conditions, std::back_inserter(clean_conditions),
      [&](TestCondition condition) { return noises[condition.noise].is_identity(); });
  const bool has_clean_and_noisy =
      !clean_conditions.empty() && clean_conditions.size() < distinct_conditions.size();

  std::vector<std::string> sentences = {
      describe_means(study, has_clean_and_noisy ? clean_conditions : distinct_conditions,
                     has_clean_and_noisy ? "without noise, " : ""),
      describe_leaders(study, distinct_conditions)};
  std::vector<std::string> closing_sentences;
  if (!rankings.empty() && !std::isnan(rankings.back().test.p_value)) {
    closing_sentences.push_back(fmt::format("Over the {} datasets, {}.",
                                            rankings.back().dataset_count,
                                            format_friedman_result(study, rankings.back())));
  }
  if (const auto incomplete_cell_count = std::ranges::count_if(
          study.summaries(), [](const Summary& summary) { return summary.status != Status::kOk; });
      incomplete_cell_count > 0) {
    closing_sentences.push_back(
        fmt::format("Of {}, {} had repeats that were skipped or failed; the reasons are below.",
                    pluralize(study.manifest().cell_count(), "cell"), incomplete_cell_count));
  }
  std::erase(sentences, "");
  std::ranges::copy(describe_noise_robustness(study), std::back_inserter(sentences));
  sentences.resize(std::min(sentences.size(), kMaxSentenceCount - closing_sentences.size()));
  std::ranges::copy(closing_sentences, std::back_inserter(sentences));
  return sentences;
}

std::vector<Finding> list_condition_findings(const Study& study) {
  constexpr std::size_t kMaxFindingCount = 60;
  std::vector<Finding> findings;
  for (const auto& [sweep_variable, conditions] : list_condition_sweeps(study)) {
    for (const std::size_t i : std::set<std::size_t>{0, conditions.size() - 1}) {
      const std::string subject = study.caption_formatter.capitalize_name(
          study.caption_formatter.format_condition(conditions[i]));
      if (findings.size() == kMaxFindingCount ||
          std::ranges::contains(findings, subject, &Finding::subject))
        continue;
      findings.push_back(
          {subject, study.caption_formatter.capitalize_name(describe_best(study, conditions[i]))});
    }
  }
  return findings;
}

}  // namespace facelab
