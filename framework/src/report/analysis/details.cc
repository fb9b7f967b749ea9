#include "common/matrix_conversions.h"
#include "common/support/slug.h"
#include "measures/roc.h"
#include "report/analysis/figures.h"
#include "report/analysis/tables.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace facelab {
namespace {

using Kind = Plot::Kind;
using Scale = Plot::Scale;

/// The maximum number of figures of each kind that shows a single pipeline.
constexpr std::size_t kMaxPerPipelineFigureCount = 6;

struct PipelineResults {
  Cell cell;
  std::string name;
  std::size_t style;
  std::vector<Repeat> repeats;  // Only those with Status::kOk.
};

/// Loads up to kMaxSeriesCount pipelines that have results, preferring each method's first
/// pipeline. The result is sorted by pipeline index.
std::vector<PipelineResults> load_pipeline_results(const Study& study, TestCondition condition) {
  const Results& results = study.results;
  const KeyFormatter& key_formatter = study.key_formatter;
  std::map<std::size_t, Cell> by_style;
  for (std::uint32_t i = 0; i < results.manifest().pipelines.size(); ++i) {
    const Cell cell{condition.split_set, condition.noise, i};
    if (study.summary(cell).ok_repeat_count > 0) by_style[key_formatter.get_style_index(i)] = cell;
  }
  std::vector<PipelineResults> pipelines;
  for (const auto& [style, cell] : by_style) {
    if (pipelines.size() == kMaxSeriesCount) break;
    pipelines.push_back({cell,
                         study.caption_formatter.capitalize_name(
                             study.caption_formatter.format_pipeline(cell.pipeline)),
                         style, results.load_repeats(cell)});
    std::erase_if(pipelines.back().repeats, [](const Repeat& repeat) { return !repeat.is_ok(); });
  }
  std::ranges::sort(pipelines, {},
                    [](const PipelineResults& pipeline) { return pipeline.cell.pipeline; });
  return pipelines;
}

Plot plot_times(const Study& study, const std::vector<PipelineResults>& pipelines) {
  Plot plot{.kind = Kind::kDots,
            .x = {"Time (ms)", Scale::kLogarithmic},
            .series = {{"Training", 0}, {"Testing", 1}}};
  for (const PipelineResults& pipeline : pipelines) {
    const Summary& summary = study.summary(pipeline.cell);
    const std::array seconds = {summary.total_train_seconds(), summary.total_test_seconds()};
    for (std::size_t i = 0; i < seconds.size(); ++i) {
      const double row =
          static_cast<double>(plot.y.categories.size()) + 0.3 * static_cast<double>(i) - 0.15;
      if (seconds[i] > 0) plot.series[i].points.push_back({std::max(1000 * seconds[i], 1e-3), row});
    }
    plot.y.categories.push_back(pipeline.name);
  }
  return plot;
}

/// Returns one finalized accumulator for each repeat of `subject`.
template <class Type>
std::vector<Type> accumulate_repeats(const PipelineResults& pipeline, const DatasetInfo& dataset) {
  std::vector<Type> accumulators;
  for (const Repeat& repeat : pipeline.repeats)
    accumulators.push_back(accumulate_splits<Type>(repeat, dataset));
  return accumulators;
}

Plot plot_cmc(const std::vector<PipelineResults>& pipelines, const DatasetInfo& dataset) {
  Plot plot{.x = {"Rank"}, .y = {"Identification rate (%)", Scale::kLinear, true}};
  for (const PipelineResults& pipeline : pipelines) {
    plot.series.push_back({pipeline.name, pipeline.style});
    const auto curves = accumulate_repeats<CumulativeMatch>(pipeline, dataset);
    for (std::uint32_t rank = 1; rank <= std::min<std::size_t>(dataset.classes.size(), 10);
         ++rank) {
      std::vector<Fraction> rates;
      for (const CumulativeMatch& curve : curves)
        rates.push_back(curve.compute_rank_accuracy(rank));
      plot.series.back().points.push_back(
          {static_cast<double>(rank), 100 * compute_estimate(rates).mean});
    }
  }
  return plot;
}

/// The mean over the repeats of a rate, at log-spaced false accept rates from 0.1% to 100%. Rates
/// that any repeat cannot resolve have no point.
template <class Curve>
Plot::Series sample_curves(const PipelineResults& pipeline, const std::vector<Curve>& curves,
                           Fraction (Curve::*find_rate)(double) const) {
  Plot::Series series{pipeline.name, pipeline.style};
  for (const double percent : arma::vec(arma::logspace(-1, 2, 46))) {
    double sum = 0;
    for (const Curve& curve : curves) sum += (curve.*find_rate)(percent / 100).value();
    if (!std::isnan(sum))
      series.points.push_back({percent, 100 * sum / static_cast<double>(curves.size())});
  }
  return series;
}

/// The vertical average of the curves that give the AUC, so its area equals the tabulated value.
Plot::Series average_curves(const PipelineResults& pipeline,
                            const std::vector<RocCurves>& repeats) {
  constexpr Index kMaxRateCount = 1001;
  Plot::Series series{pipeline.name, pipeline.style};
  std::set<double> rates;
  for (const RocCurves& repeat : repeats) {
    if (repeat.auc_curves.empty()) return series;
    for (const RocCurve& curve : repeat.auc_curves)
      rates.insert_range(curve.list_false_accept_rates());
  }
  if (rates.size() > kMaxRateCount) {
    const arma::vec grid = arma::regspace(0, kMaxRateCount - 1) / (kMaxRateCount - 1);
    rates = {grid.begin(), grid.end()};
  }
  for (const double rate : rates) {
    Interval mean{0, 0};
    for (const RocCurves& repeat : repeats) {
      const auto count = static_cast<double>(repeats.size() * repeat.auc_curves.size());
      for (const RocCurve& curve : repeat.auc_curves) {
        const auto [low, high] = curve.interpolate(rate);
        mean = {mean.low + low / count, mean.high + high / count};
      }
    }
    series.points.push_back({100 * rate, 100 * mean.low});
    if (mean.high > mean.low) series.points.push_back({100 * rate, 100 * mean.high});
  }
  return series;
}

/// The axis labels of ROC and DET curves, in the terms of one task.
struct RateLabels {
  const char* false_positive;
  const char* true_positive;
  const char* false_negative;
};
constexpr RateLabels kDetectionLabels{"False positive rate (%)", "True positive rate (%)",
                                      "False negative rate (%)"};
constexpr RateLabels kPairLabels{"False match rate (%)", "True match rate (%)",
                                 "False non-match rate (%)"};
constexpr RateLabels kClaimLabels{"False accept rate (%)", "True accept rate (%)",
                                  "False reject rate (%)"};

Plot plot_roc(const std::vector<PipelineResults>& pipelines, const DatasetInfo& dataset,
              bool is_binary, const RateLabels& labels) {
  Plot plot{
      .x = {labels.false_positive, is_binary ? Scale::kLinear : Scale::kLogarithmic, is_binary},
      .y = {labels.true_positive, Scale::kLinear, true}};
  for (const PipelineResults& pipeline : pipelines) {
    const auto curves = accumulate_repeats<RocCurves>(pipeline, dataset);
    plot.series.push_back(is_binary
                              ? average_curves(pipeline, curves)
                              : sample_curves(pipeline, curves, &RocCurves::find_true_accept_rate));
  }
  return plot;
}

Plot plot_open_set(const std::vector<PipelineResults>& pipelines, const DatasetInfo& dataset) {
  Plot plot{.x = {"False alarm rate (%)", Scale::kLogarithmic},
            .y = {"Detection and identification rate (%)", Scale::kLinear, true}};
  for (const PipelineResults& pipeline : pipelines) {
    const auto curves = accumulate_repeats<OpenSetCurve>(pipeline, dataset);
    plot.series.push_back(sample_curves(pipeline, curves, &OpenSetCurve::find_identification_rate));
  }
  return plot;
}

Plot convert_roc_to_det(Plot plot, const RateLabels& labels) {
  plot.x = {plot.x.label, Scale::kProbit};
  plot.y = {labels.false_negative, Scale::kProbit};
  for (Plot::Series& series : plot.series) {
    for (Plot::Point& point : series.points) point.y = 100 - point.y;
    std::erase_if(series.points, [](const Plot::Point& p) {
      return p.x < 0.08 || p.x > 65 || p.y < 0.08 || p.y > 97;
    });
  }
  return plot;
}

Plot plot_confusion_matrix(const PipelineResults& pipeline, const DatasetInfo& dataset) {
  constexpr std::size_t kMaxLabeledClassCount = 20;
  Plot plot{.kind = Kind::kMatrix,
            .x = {"Predicted class"},
            .y = {"True class"},
            .colorbar_label = "Fraction of the true class (%)",
            .series = {{""}}};
  if (dataset.classes.size() <= kMaxLabeledClassCount)
    plot.x.categories = plot.y.categories = dataset.classes;
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> counts;
  std::vector<double> totals(dataset.classes.size());
  for (const Repeat& repeat : pipeline.repeats) {
    for (const auto& [split, record, is_correct, decisions] : repeat.folds) {
      const auto predicted = record.arrays.get(record_arrays::kPredictedClasses);
      for (std::size_t i = 0; i < predicted.size(); ++i) {
        ++counts[{dataset.labels[split->test[i]], predicted[i]}];
        ++totals[dataset.labels[split->test[i]]];
      }
    }
  }
  for (const auto& [class_pair, count] : counts) {
    plot.series[0].points.push_back({static_cast<double>(class_pair.second),
                                     static_cast<double>(class_pair.first),
                                     100 * count / totals[class_pair.first]});
  }
  return plot;
}

Plot plot_spectrum(const PipelineResults& pipeline) {
  const Record& record = pipeline.repeats[0].folds[0].record;
  const auto eigenvalues = record.arrays.get(record_arrays::kSpectrum);
  Plot plot{.kind = Kind::kSpectrum, .x = {"Index"}, .y = {"Eigenvalue"}};
  if (eigenvalues.size() < 2) return plot;
  const auto [low, high] = std::ranges::minmax(eigenvalues);
  if (low > 0 && high > 100 * low) plot.y.scale = Scale::kLogarithmic;
  const bool is_partial = !record.arrays.get(record_arrays::kSpectrumRemainder).empty();
  if (is_partial)
    plot.x = {fmt::format("Index (only the leading {} were computed)", eigenvalues.size())};
  plot.series.push_back({"Eigenvalues", pipeline.style});
  for (const double value : eigenvalues) {
    plot.series[0].points.push_back({static_cast<double>(plot.series[0].points.size() + 1), value});
  }
  const double cutoff = record.fit.skipped_component_count + record.fit.dimensions;
  plot.series.push_back(
      {fmt::format("d = {}", record.fit.dimensions), 3, {{cutoff, low}, {cutoff, high}}});
  return plot;
}

Plot plot_scatter(const Array& scatter_points, const DatasetInfo& dataset) {
  Plot plot{.kind = Kind::kScatter, .x = {"Feature 1"}, .y = {"Feature 2"}};
  std::map<std::size_t, std::vector<Plot::Point>> points_by_class;
  const arma::mat points = to_matrix(scatter_points);
  for (Index j = 0; j < points.n_cols; ++j) {
    points_by_class[static_cast<std::size_t>(points(2, j))].push_back({points(0, j), points(1, j)});
  }
  for (auto& [label, class_points] : points_by_class) {
    plot.series.push_back({dataset.classes[label], plot.series.size(), std::move(class_points)});
  }
  return plot;
}

}  // namespace

std::vector<Figure> make_detail_figures(const Study& study, TestCondition condition) {
  const std::vector<PipelineResults> pipelines = load_pipeline_results(study, condition);
  const DatasetInfo& dataset = study.results.get_dataset(condition.split_set);
  std::vector<Figure> figures;
  // A caption names its noise, so only the absence of the run's noises needs a sentence.
  const char* clean_note =
      study.manifest().noises[condition.noise].is_identity() && study.manifest().has_noise()
          ? " The samples are clean."
          : "";
  const auto add_figure = [&](const std::string& kind, const std::string& description,
                              const PipelineResults* single_pipeline, Plot plot) {
    std::erase_if(plot.series, [](const Plot::Series& series) { return series.points.empty(); });
    if (plot.series.empty() || !study.options().includes_figure(kind)) return false;
    const std::string name =
        fmt::format("{} {} {}", kind, study.key_formatter.format_dataset(condition.split_set),
                    single_pipeline != nullptr
                        ? study.key_formatter.format_pipeline(single_pipeline->cell.pipeline)
                        : "");
    const Cells cells = single_pipeline != nullptr ? Cells{single_pipeline->cell}
                                                   : list_condition_cells(study, {&condition, 1});
    figures.push_back(
        {kind,
         slugify(name),
         study.caption_formatter.format_caption(single_pipeline != nullptr
                                                    ? description + ", for " + single_pipeline->name
                                                    : description,
                                                cells) +
             clean_note,
         {std::move(plot)}});
    return true;
  };
  add_figure("times", "Time per repeat, with shared computations counted in full for each method,",
             nullptr, plot_times(study, pipelines));
  add_figure(
      "open-set",
      "Open-set identification, as the rate of enrolled probes that are accepted and correctly "
      "identified against the rate of unenrolled probes that are accepted,",
      nullptr, plot_open_set(pipelines, dataset));
  const bool has_pairs = study.manifest().split_sets[condition.split_set].has_pairs();
  if (!has_pairs)
    add_figure("cmc", "Cumulative match characteristic (CMC)", nullptr,
               plot_cmc(pipelines, dataset));
  const std::optional<std::uint32_t> positive_class =
      pipelines.empty()
          ? std::nullopt
          : accumulate_splits<RocCurves>(pipelines[0].repeats[0], dataset).positive_class;
  const bool is_binary = positive_class.has_value();
  const RateLabels& labels = is_binary ? kDetectionLabels : has_pairs ? kPairLabels : kClaimLabels;
  const Plot roc_plot = plot_roc(pipelines, dataset, is_binary, labels);
  const std::string task = is_binary   ? fmt::format("Detection of the positive class '{}'",
                                                     dataset.classes[*positive_class])
                           : has_pairs ? "Verification of pairs"
                                       : "Verification of claimed identities";
  add_figure("roc", task + ", as ROC curves,", nullptr, roc_plot);
  add_figure("det", task + ", as DET curves with normal-deviate scales,", nullptr,
             convert_roc_to_det(roc_plot, labels));

  std::map<std::size_t, const PipelineResults*> by_style;
  for (const PipelineResults& pipeline : pipelines) by_style[pipeline.style] = &pipeline;
  const auto add_per_pipeline_figures = [&](const std::string& kind, const std::string& description,
                                            const auto& make_plot) {
    std::size_t count = 0;
    for (const auto& [style, pipeline] : by_style) {
      if (count < kMaxPerPipelineFigureCount &&
          add_figure(kind, description, pipeline, make_plot(*pipeline)))
        ++count;
    }
  };
  add_per_pipeline_figures("confusion", "Confusion matrix", [&](const PipelineResults& pipeline) {
    return plot_confusion_matrix(pipeline, dataset);
  });
  add_per_pipeline_figures(
      "spectrum", "Eigenvalue spectrum and truncation point of the first split", plot_spectrum);
  add_per_pipeline_figures(
      "scatter", "The first two features of the first split's probes",
      [&](const PipelineResults& pipeline) {
        return plot_scatter(study.results.load_artifacts(pipeline.cell).scatter_points, dataset);
      });
  return figures;
}

}  // namespace facelab
