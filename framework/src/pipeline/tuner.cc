#include "pipeline/tuner.h"

#include <algorithm>
#include <ranges>

#include "data/call_plugin.h"
#include "experiment/measure_reader.h"
#include "pipeline/validation_measure.h"

namespace facelab {
namespace {

std::vector<PluginInstance> list_instances(const PluginSpecPtr& spec) {
  if (!spec) return {PluginInstance()};
  std::vector<PluginInstance> instances;
  for (Settings& settings : spec->list_candidates())
    instances.push_back({spec.get(), std::move(settings)});
  return instances;
}

bool has_several_candidates(const PluginSpecPtr& spec) {
  return spec &&
         std::ranges::any_of(spec->tuned, [](const auto& list) { return list.second.size() > 1; });
}

void append_tuned_settings(const PluginInstance& chosen, const std::string& prefix,
                           std::vector<std::string>& notes) {
  for (const auto& [name, text] : chosen.settings.scalars) {
    if (!chosen.spec->settings.scalars.contains(name))
      notes.push_back(fmt::format("{}{}={}", prefix, name, text));
  }
}

}  // namespace

std::deque<InnerFold>& Tuner::get_folds(const Pipeline& pipeline) {
  if (!folds_.empty()) return folds_;
  const Origins origins = get_origins_();
  const InnerFolds folds(fitter_, origins, pipeline.preprocess);
  const InnerSplits inner =
      make_inner_splits(origins, folds.get_train_classes(), folds.get_enrolled_classes(),
                        fitter_.random().branch("tune"));
  for (const InnerSplit& split : inner.splits)
    folds_.push_back(folds.make_fold(split, inner.pool_is_gallery));
  return folds_;
}

std::vector<PluginInstance> Tuner::list_proposals(const Candidate& listed) const {
  const PluginInstance& method = listed.method;
  const auto* role = method.spec->find_role<Method>();
  std::vector<PluginInstance> proposals;
  try {
    if (role == nullptr || role->propose == nullptr) return {method};
    const TrainingSet& training = fitter_.get_coordinates(listed)->training();
    for (Settings& settings :
         call_plugin(*method.spec, [&] { return role->propose(training, method.settings); })) {
      proposals.push_back({method.spec, std::move(settings), true});
    }
  } catch (const Declined&) {
    return {method};  // It will be declined again, where that is reported.
  }
  return proposals.empty() ? std::vector{method} : proposals;
}

std::vector<Candidate> Tuner::list_candidates(const Pipeline& pipeline) const {
  std::vector<std::vector<PluginInstance>> chains(1);
  for (const PluginSpecPtr& step : get_fitted_steps(pipeline.preprocess)) {
    for (const std::vector<PluginInstance>& chain : std::exchange(chains, {})) {
      for (const PluginInstance& listed : list_instances(step)) {
        for (const PluginInstance& next : list_proposals({chain, listed}))
          chains.emplace_back(chain).push_back(next);
      }
    }
  }
  std::vector<Candidate> candidates;
  for (const std::vector<PluginInstance>& chain : chains) {
    for (const PluginInstance& listed : list_instances(pipeline.method)) {
      for (const PluginInstance& classifier : list_instances(pipeline.classifier)) {
        for (const PluginInstance& method : list_proposals({chain, listed, classifier}))
          candidates.push_back({chain, method, classifier});
      }
    }
  }
  return candidates;
}

void Tuner::score_candidates(
    Fitter& fitter,
    const std::function<void(const FittedPipeline&, std::size_t, ValidationScore&)>& add_results,
    Search& search) {
  auto& [candidates, results, costs] = search;
  // Candidates that share a fit are consecutive, so that only one model is alive at a time.
  std::multimap<std::vector<Key>, Index> order;
  for (Index i = 0; i < candidates.size(); ++i) order.emplace(compute_fit_key(candidates[i]), i);
  std::shared_ptr<const FittedMethod> timed_method;
  for (const auto& [key, i] : order) {
    std::optional<FittedPipeline> fitted;
    for (std::size_t v = 0; v < results.size(); ++v) {
      if (results[v][i].decline_reason) continue;
      try {
        if (!fitted) fitted = fitter.fit(candidates[i]);
        add_results(*fitted, v, results[v][i]);
        costs[v].add(fitted->cost);
        if (timed_method == fitted->method) costs[v].seconds -= timed_method->cost.seconds;
      } catch (const Declined& reason) {
        results[v][i].decline_reason = reason.what();
      }
    }
    if (fitted) timed_method = fitted->method;
  }
}

void Tuner::cross_validate(const Pipeline& pipeline, const std::vector<Validation>& validations,
                           Search& search) {
  if (get_folds(pipeline).empty()) {
    for (ValidationScores& results : search.results)
      std::ranges::fill(
          results, ValidationScore{.decline_reason = "cross-validation needs at least two groups"});
  }
  std::optional<ValidationMeasure> measure;
  if (!pipeline.tuning_measure.empty())
    measure.emplace(define_measure(pipeline.tuning_measure, pipeline.tuning_plugin.get()), folds_,
                    get_origins_());
  for (InnerFold& fold : folds_) {
    std::vector<std::optional<Probes>> corrupted(validations.size());
    const auto add_results = [&](const FittedPipeline& fitted, std::size_t v,
                                 ValidationScore& result) {
      if (validations[v] && !corrupted[v])
        corrupted[v].emplace(validations[v](fold.sample_indices));
      Probes& probes = corrupted[v] ? corrupted[v].value() : fold.probes;
      Scores scores = probes.score(fitted, measure.has_value(), &search.costs[v]);
      result.correct_count += arma::accu(
          fitted.classes(arma::index_max(scores.identification, 0)) == fold.true_classes);
      if (!measure) return;
      measure->add_fold(fitted, std::move(scores), result.folds);
      if (&fold == &folds_.back())
        result.value = measure->evaluate(std::exchange(result.folds, {}));
    };
    score_candidates(fold.fitter, add_results, search);
    fold.fitter.release_model();
    fold.probes.release_model();
  }
  if (std::ranges::any_of(folds_, &InnerFold::has_enrolled_probe)) return;
  for (ValidationScore& result : search.results | std::views::join)
    result.decline_reason =
        result.decline_reason.value_or("the classes are too small to leave samples out");
}

Tuner::Selection Tuner::select_best(const Pipeline& pipeline,
                                    const std::vector<Candidate>& candidates,
                                    const ValidationScores& results) {
  const auto sort_key = [](const ValidationScore& result) {
    return result.decline_reason ? -arma::datum::inf
                                 : result.value.value_or(static_cast<double>(result.correct_count));
  };
  // Equal values of a measure can differ by rounding.
  constexpr double kRelativeTolerance = 1e-12;
  const double highest = sort_key(*std::ranges::max_element(results, {}, sort_key));
  const auto best = std::ranges::find_if(results, [&](const ValidationScore& result) {
    return sort_key(result) >= highest - kRelativeTolerance * std::abs(highest);
  });
  const auto worst_reason = std::ranges::min_element(results, {}, sort_key)->decline_reason;
  const bool is_listed = std::ranges::any_of(pipeline.list_specs(), has_several_candidates);
  Selection selection{candidates[best - results.begin()]};
  if (best->decline_reason && is_listed) {
    selection.decline_reason =
        "tune: no candidate can be fitted in the inner folds: " + worst_reason.value_or("");
  } else if (best->decline_reason) {
    selection.note = "the inner folds cannot be fitted, so the largest dimension is used";
  } else if (worst_reason && is_listed) {
    selection.note =
        "tune skipped the candidates that the inner folds cannot fit: " + *worst_reason;
  }
  return selection;
}

std::vector<Tuner::Selection> Tuner::run_search(const Pipeline& pipeline, std::size_t count,
                                                const std::function<void(Search&)>& evaluate) {
  const Stopwatch stopwatch;
  Search search{list_candidates(pipeline), {}, std::vector<Cost>(count)};
  std::vector<Selection> selections(count, {search.candidates[0]});
  if (search.candidates.size() > 1) {
    search.results.assign(count, ValidationScores(search.candidates.size()));
    evaluate(search);
    for (std::size_t v = 0; v < count; ++v)
      selections[v] = select_best(pipeline, search.candidates, search.results[v]);
  }
  for (std::size_t v = 0; v < count; ++v) {
    selections[v].cost = search.costs[v];
    selections[v].cost.add(stopwatch);
  }
  return selections;
}

std::vector<Tuner::Selection> Tuner::select_candidates(const Pipeline& pipeline,
                                                       const std::vector<Validation>& validations) {
  return run_search(pipeline, validations.size(),
                    [&](Search& search) { cross_validate(pipeline, validations, search); });
}

std::vector<Tuner::Selection> Tuner::select_by_objectives(
    const Pipeline& pipeline, const std::vector<Objective>& objectives) {
  return run_search(pipeline, objectives.size(), [&](Search& search) {
    score_candidates(
        fitter_,
        [&](const FittedPipeline& fitted, std::size_t v, ValidationScore& result) {
          objectives[v](fitted, result);
        },
        search);
  });
}

FittedPipeline Tuner::fit(const Selection& selection) {
  if (selection.decline_reason) throw Declined(*selection.decline_reason);
  Candidate best = selection.candidate;
  best.method.clamps_dimensions = false;
  FittedPipeline fitted = fitter_.fit(best);
  for (const PluginInstance& step : best.steps)
    append_tuned_settings(step, step.spec->name + ".", fitted.chosen);
  append_tuned_settings(best.method, "", fitted.chosen);
  append_tuned_settings(best.classifier, "", fitted.chosen);
  if (!selection.note.empty()) fitted.notes.push_back(selection.note);
  fitted.cost.add(selection.cost);
  return fitted;
}

}  // namespace facelab
