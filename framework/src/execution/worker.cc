#include "execution/worker.h"

#include <ranges>

#include "execution/artifacts.h"
#include "execution/fusion_stage.h"
#include "execution/memory_gate.h"
#include "execution/pair_evaluator.h"
#include "execution/probe_loader.h"
#include "facelab/parallel.h"
#include "pipeline/evaluation/streaming.h"
#include "pipeline/fixed_steps.h"
#include "plan/estimates.h"

namespace facelab {
namespace {

/// What all jobs with one dataset and one chain of fixed steps share.
struct CleanData {
  std::optional<CleanSamples> clean;
  std::optional<Batch> with_gram;
  double preprocessing_seconds = 0;
  double gram_seconds = 0;
  std::optional<Record> failure;
};

/// A pipeline to fit: a cell's, a member of fusions, or both.
struct PipelineTask {
  const Pipeline* pipeline;
  std::optional<std::uint32_t> index{};  ///< Into Experiment::pipelines.
  FusionStage::Member* member = nullptr;
  /// The pipeline that fails if the noise or the preprocessing crashes. In a job with fusions,
  /// whose pipelines differ in their preprocessing, it is a pending one that needs this task.
  std::uint32_t affected_pipeline = Activity::kAll;
};

/// Fits each of some pipelines of a job once, and tests it under each noise.
class JobRunner {
 public:
  /// All `tasks` have the same preprocessing and augmentation.
  JobRunner(const Plan& plan, const TrainingJob& job, std::span<const PipelineTask> tasks,
            const ResultMask& pending, WorkerListener& listener)
      : plan_(plan), job_(job), tasks_(tasks), pending_(pending), listener_(listener) {}

  void run(const CleanData& clean_data) {
    listener_.begin({job_, Activity::kAll, tasks_[0].affected_pipeline});
    if (const std::optional<Record> failure =
            clean_data.failure ? clean_data.failure : set_up(clean_data)) {
      for (const std::uint32_t noise : noises()) {
        for (const PipelineTask& task : tasks_) {
          if (is_fused(task, noise)) task.member->outputs[noise].record = *failure;
          if (const auto id = find_pending_result(task, noise))
            listener_.finish(*id, *failure, Artifacts());
        }
      }
      return;
    }
    const bool shares_work = plan_.budget().shares_work();
    const std::size_t batch_size = shares_work ? count_models_per_batch(plan_, job_) : 1;
    for (std::size_t first = 0; first < tasks_.size(); first += batch_size) {
      if (!shares_work && first > 0) reset_fitter();
      std::vector<TrainedPipeline> pipelines;
      for (std::size_t i = first; i < std::min(first + batch_size, tasks_.size()); ++i)
        fit(tasks_[i], pipelines);
      for (const std::uint32_t noise : noises()) {
        std::vector<Evaluation> evaluations = start_evaluations(pipelines, noise);
        pair_evaluator_ ? test_pairs(evaluations) : test_probes(evaluations);
      }
    }
  }

 private:
  struct TrainedPipeline {
    const PipelineTask* task;
    std::uint32_t noise;                   // The one that it was tuned for, or Activity::kAll.
    std::optional<FittedPipeline> fitted;  // Under `pairs`, a pipeline that is ok may have none.
    Record record;                         // Before any probe.
    std::shared_ptr<PairEvaluator::CleanScores> clean_pair_scores =
        std::make_shared<PairEvaluator::CleanScores>();
    FusionStage::MemberOutput member_output{};  // Before any probe.
  };

  /// A fitted pipeline under one noise, over all the blocks of probes so far.
  struct Evaluation {
    const TrainedPipeline* trained;
    std::uint32_t noise;
    Record record;
    ScoreAccumulator accumulator;
    Cost cost{};
  };

  const IndexList& noises() const { return plan_.schedule().get_noise_indices(job_); }
  std::optional<ResultId> find_pending_result(const PipelineTask& task, std::uint32_t noise) const {
    const ResultId id{job_.split_set, job_.split, noise, task.index.value_or(0)};
    return task.index && pending_[plan_.schedule().get_result_index(id)] ? std::optional(id)
                                                                         : std::nullopt;
  }

  /// Whether a pending fusion needs the scores of `task` under `noise`.
  static bool is_fused(const PipelineTask& task, std::uint32_t noise) {
    return task.member != nullptr && task.member->fusions.contains(noise);
  }

  /// Returns the pipeline of a pending result that needs `task` under `noise`, and which fails if
  /// `task` crashes.
  std::optional<std::uint32_t> find_dependent_pipeline(const PipelineTask& task,
                                                       std::uint32_t noise) const {
    return find_pending_result(task, noise) ? task.index
           : is_fused(task, noise)          ? std::optional(task.member->fusions.at(noise))
                                            : std::nullopt;
  }

  void begin_activity(const Evaluation& evaluation, double seconds_spent = 0) const {
    listener_.begin({job_, evaluation.noise,
                     find_dependent_pipeline(*evaluation.trained->task, evaluation.noise)
                         .value_or(Activity::kAll),
                     seconds_spent});
  }

  bool needs_fitting(const Pipeline& pipeline) const {
    return !pair_evaluator_ ||
           (is_fitted_for_pairs(pipeline) && !pair_evaluator_->find_skip_reason(pipeline));
  }

  /// Frees all that earlier pipelines have shared. A training set is prepared only if one is
  /// needed, since under noise that may run a network on all its samples.
  void reset_fitter() {
    tuner_.reset();
    fitter_.reset();
    if (std::ranges::none_of(
            tasks_, [&](const PipelineTask& task) { return needs_fitting(*task.pipeline); }))
      return;
    fitter_ = data_->make_fitter();
    tuner_.emplace(*fitter_, [this] { return data_->list_origins(); });
  }

  /// Returns the record that all results get, if the training set cannot be prepared.
  std::optional<Record> set_up(const CleanData& clean_data) {
    const bool uses_gram = uses_dataset_gram(plan_, job_, *tasks_[0].pipeline,
                                             clean_data.clean.value().samples.format());
    const Stopwatch stopwatch;
    try {
      CleanSamples clean = clean_data.clean.value();
      if (uses_gram) clean.samples = clean_data.with_gram.value();
      data_ = std::make_unique<JobData>(plan_, job_, *tasks_[0].pipeline, std::move(clean));
      if (data_->find_pairs() != nullptr) pair_evaluator_.emplace(plan_, job_, *data_);
      reset_fitter();
    } catch (...) {
      return make_exception_record();
    }
    // Work on whole datasets counts in proportion to what this split alone would have needed.
    const Dataset* training_dataset = plan_.get_training_dataset(job_);
    const auto all =
        static_cast<double>(clean_data.clean.value().samples.size() +
                            (training_dataset != nullptr ? training_dataset->size() : 0));
    const Split& split = plan_.get_split(job_);
    const double train_fraction =
        static_cast<double>(data_->train().n_elem + split.gallery.size()) / all;
    const PairList* pairs = data_->find_pairs();
    const double test_fraction = static_cast<double>(pairs != nullptr ? pairs->list_samples().size()
                                                                      : data_->probes().n_elem) /
                                 all;
    const double gram_seconds = uses_gram ? clean_data.gram_seconds : 0;
    const bool is_clean = !data_->changes_values(noises()[0], Side::kTrain);
    setup_seconds_ =
        stopwatch.own_seconds() + (is_clean ? train_fraction * (clean_data.preprocessing_seconds +
                                                                train_fraction * gram_seconds)
                                            : 0);
    clean_probe_seconds_ =
        test_fraction * (clean_data.preprocessing_seconds + 2 * train_fraction * gram_seconds);
    return std::nullopt;
  }

  /// Returns one selection for each of `tuned_noises`.
  std::vector<Tuner::Selection> tune(const Pipeline& pipeline, const IndexList& tuned_noises) {
    std::vector<Validation> validations;
    std::vector<Tuner::Objective> objectives;
    for (const std::uint32_t noise : tuned_noises) {
      if (pair_evaluator_) {
        objectives.push_back(pair_evaluator_->make_objective(
            pipeline, pipeline.tunes_on_noise ? std::optional(noise) : std::nullopt));
      } else {
        validations.push_back(data_->make_validation(pipeline, noise));
      }
    }
    return pair_evaluator_ ? tuner_.value().select_by_objectives(pipeline, objectives)
                           : tuner_.value().select_candidates(pipeline, validations);
  }

  /// Adds one model for all the pending noises or, if the pipeline tunes on noise, one for each.
  void fit(const PipelineTask& task, std::vector<TrainedPipeline>& all) {
    const Pipeline& pipeline = *task.pipeline;
    IndexList tuned_noises;
    std::ranges::copy_if(noises(), std::back_inserter(tuned_noises), [&](std::uint32_t noise) {
      return find_dependent_pipeline(task, noise).has_value();
    });
    if (tuned_noises.empty()) return;
    const std::uint32_t index =
        find_dependent_pipeline(task, tuned_noises[0]).value_or(Activity::kAll);
    if (!pipeline.tunes_on_noise) tuned_noises = {Activity::kAll};
    if (!needs_fitting(pipeline)) {
      const std::optional<std::string> reason = pair_evaluator_.value().find_skip_reason(pipeline);
      all.push_back(
          {&task,
           Activity::kAll,
           std::nullopt,
           {.status = reason ? Status::kSkipped : Status::kOk, .reason = reason.value_or("")}});
      return;
    }

    listener_.begin({job_, Activity::kAll, index});
    std::vector<Tuner::Selection> selections;
    try {
      selections = tune(pipeline, tuned_noises);
    } catch (...) {
      all.push_back({&task, Activity::kAll, std::nullopt, make_exception_record()});
    }
    // Features that a step has made are not those that the dataset names.
    const bool keeps_columns = std::ranges::none_of(
        get_fixed_steps(pipeline.preprocess),
        [](const PluginSpecPtr& step) { return step->role<Preprocessor>().extract != nullptr; });
    for (std::size_t i = 0; i < selections.size(); ++i) {
      TrainedPipeline& trained = all.emplace_back(TrainedPipeline{&task, tuned_noises[i], {}, {}});
      try {
        trained.record = start_record(trained.fitted.emplace(tuner_.value().fit(selections[i])));
        if (!keeps_columns) trained.record.arrays.set(record_arrays::kSelectedFeatures, {});
        trained.record.timings.shared_seconds += setup_seconds_;
      } catch (...) {
        trained.record = make_exception_record();
      }
      if (task.member != nullptr && trained.fitted) calibrate(trained, *trained.fitted);
    }
  }

  /// Sets `trained.member_output`. If that fails, only the fusions lack a result.
  void calibrate(TrainedPipeline& trained, const FittedPipeline& fitted) {
    auto& [record, calibration, classes, scores] = trained.member_output;
    listener_.begin({job_, Activity::kAll, trained.task->member->fusions.begin()->second});
    try {
      const auto start = std::chrono::steady_clock::now();
      calibration = calibrate_member(tuner_.value().get_folds(*trained.task->pipeline),
                                     fitted.candidate, data_->make_clean_validation());
      classes = fitted.classes;
      record.timings.train_seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    } catch (...) {
      record = make_exception_record();
    }
  }

  std::vector<Evaluation> start_evaluations(const std::vector<TrainedPipeline>& all,
                                            std::uint32_t noise) const {
    std::vector<Evaluation> pipelines;
    for (const TrainedPipeline& trained : all) {
      const PipelineTask& task = *trained.task;
      if ((trained.noise != Activity::kAll && trained.noise != noise) ||
          !find_dependent_pipeline(task, noise))
        continue;
      pipelines.push_back(
          {&trained, noise, trained.record, ScoreAccumulator(data_->count_stored_score_rows())});
      if (is_fused(task, noise)) task.member->outputs[noise] = trained.member_output;
    }
    return pipelines;
  }

  void test_pairs(std::vector<Evaluation>& pipelines) {
    for (Evaluation& evaluation : pipelines) {
      auto& [trained, noise, record, accumulator, cost] = evaluation;
      try {
        begin_activity(evaluation, record.timings.train_seconds);
        const Stopwatch stopwatch;
        if (record.status == Status::kOk) {
          pair_evaluator_.value().evaluate(*trained->task->pipeline,
                                           trained->fitted ? &*trained->fitted : nullptr, noise,
                                           *trained->clean_pair_scores, record);
        }
        cost.add(stopwatch);
      } catch (...) {
        record = make_exception_record();
      }
      finish(evaluation);
    }
    pair_evaluator_.value().release_samples();
  }

  void test_probes(std::vector<Evaluation>& pipelines) {
    const arma::uvec& test = data_->probes();
    const Index block_size =
        get_probe_block_size(std::max(data_->train().n_elem, data_->enrolled().n_elem),
                             data_->dataset().samples->format().features());
    const auto is_streamed = [&](const Evaluation& evaluation) {
      return should_stream_scores(*evaluation.trained->task->pipeline,
                                  static_cast<double>(data_->dataset().classes.size()),
                                  static_cast<double>(test.n_elem));
    };
    for (Evaluation& evaluation : pipelines | std::views::filter(is_streamed)) {
      if (evaluation.record.status == Status::kOk) stream_probes(evaluation, block_size);
      finish(evaluation);
    }
    std::erase_if(pipelines, is_streamed);
    ProbeLoader loader(*data_, block_size);
    for (Index first = 0; first < test.n_elem; first += block_size) {
      const arma::uvec samples = loader.get_indices(first);
      const Index enrolled_count =
          std::clamp(data_->test().n_elem, first, first + samples.n_elem) - first;
      const arma::uvec true_classes = data_->get_classes(samples.head(enrolled_count));
      Lazy<std::unique_ptr<Probes>> probes;
      for (Evaluation& evaluation : pipelines) {
        if (evaluation.record.status == Status::kOk)
          score(
              evaluation, [&] { return loader.load_block(first, evaluation.noise); }, true_classes,
              probes);
        if (first + block_size >= test.n_elem) finish(evaluation);
      }
    }
  }

  void begin_preparation(const Evaluation& evaluation) const {
    evaluation.trained->task->affected_pipeline == Activity::kAll
        ? listener_.begin({job_, evaluation.noise})
        : begin_activity(evaluation);
  }

  static void share_with_fusions(const Evaluation& evaluation, const Scores& scores) {
    const PipelineTask& task = *evaluation.trained->task;
    if (is_fused(task, evaluation.noise))
      task.member->outputs[evaluation.noise].append_scores(scores);
  }

  void stream_probes(Evaluation& evaluation, Index block_size) {
    auto& [trained, noise, record, accumulator, cost] = evaluation;
    try {
      const Stopwatch preparation;
      const Lazy<Batch> probes;
      begin_preparation(evaluation);
      const Batch& batch = probes.get(
          [&] { return data_->get_preprocessed(data_->probes(), evaluation.noise, Side::kTest); });
      cost.add({0, preparation.shared_costs()});
      begin_activity(evaluation, record.timings.train_seconds);
      stream_scores(trained->fitted.value(), batch, data_->get_classes(data_->test()), block_size,
                    accumulator, cost,
                    [&](const Scores& scores) { share_with_fusions(evaluation, scores); });
    } catch (...) {
      record = make_exception_record();
    }
  }

  void score(Evaluation& evaluation, const std::function<Batch()>& load_block,
             const arma::uvec& true_classes, const Lazy<std::unique_ptr<Probes>>& shared_probes) {
    auto& [trained, noise, record, accumulator, cost] = evaluation;
    try {
      const Stopwatch preparation;
      Probes& probes = *shared_probes.get([&] {
        begin_preparation(evaluation);
        return std::make_unique<Probes>(load_block());
      });
      begin_activity(evaluation, record.timings.train_seconds + cost.seconds);
      const FittedPipeline& fitted = trained->fitted.value();
      cost.add({0, preparation.shared_costs()});
      Scores scores = probes.score(fitted, true, &cost);
      share_with_fusions(evaluation, scores);
      accumulator.add(fitted.classes, std::move(scores), true_classes);
    } catch (...) {
      record = make_exception_record();
    }
  }

  void finish(Evaluation& evaluation) {
    auto& [trained, noise, record, accumulator, cost] = evaluation;
    const bool is_ok = record.status == Status::kOk;
    const FittedPipeline* fitted = is_ok && trained->fitted ? &*trained->fitted : nullptr;
    if (fitted != nullptr) {
      if (!pair_evaluator_) accumulator.finish(record, fitted->scorer.gives_distances);
      for (const auto& [work, seconds] : fitted->cost.shared) cost.shared.erase(work);
    }
    if (is_ok) {
      record.timings.test_seconds = cost.seconds;
      record.timings.shared_test_seconds =
          cost.shared_seconds() +
          (data_->changes_values(noise, Side::kTest) ? 0 : clean_probe_seconds_);
      record.timings.shared_seconds += record.timings.shared_test_seconds;
    }
    if (is_fused(*trained->task, noise)) {
      Record& output = trained->task->member->outputs[noise].record;
      if (output.status == Status::kOk || !is_ok) {
        const double calibration_seconds = output.timings.train_seconds;
        output = {.status = record.status,
                  .reason = is_ok ? trained->record.reason : record.reason,
                  .fit = record.fit,
                  .timings = record.timings};
        output.timings.train_seconds += calibration_seconds;
      }
    }
    const std::optional<ResultId> id = find_pending_result(*trained->task, noise);
    if (!id) return;
    begin_activity(evaluation);
    const std::optional<Artifacts> artifacts =
        complete_result(plan_.manifest(), *id, *data_, fitted, record);
    listener_.finish(*id, record, artifacts);
  }

  const Plan& plan_;
  const TrainingJob& job_;
  std::span<const PipelineTask> tasks_;
  const ResultMask& pending_;
  WorkerListener& listener_;
  std::unique_ptr<JobData> data_;
  std::optional<PairEvaluator> pair_evaluator_;
  std::unique_ptr<Fitter> fitter_;
  std::optional<Tuner> tuner_;
  double setup_seconds_ = 0;
  double clean_probe_seconds_ = 0;
};

/// The pending work of one job.
struct JobTasks {
  JobTasks(const Plan& plan, const TrainingJob& job, const ResultMask& pending)
      : fusions(plan, job, pending) {
    const bool has_fusions = std::ranges::any_of(
        plan.schedule().get_pipeline_indices(job),
        [&](std::uint32_t i) { return plan.experiment().pipelines[i].is_fusion(); });
    std::map<Key, FusionStage::Member*> unlisted;
    for (auto& [key, member] : fusions.members()) unlisted.emplace(key, &member);
    for (const std::uint32_t i : plan.schedule().get_pipeline_indices(job)) {
      const Pipeline& pipeline = plan.experiment().pipelines[i];
      if (pipeline.is_fusion()) continue;
      const auto member = unlisted.extract(plan.manifest().pipelines[i].key);
      const bool is_pending =
          std::ranges::any_of(plan.schedule().get_noise_indices(job), [&](std::uint32_t noise) {
            return pending[plan.schedule().get_result_index({job.split_set, job.split, noise, i})];
          });
      if (!is_pending && !member) continue;
      const std::uint32_t dependent = is_pending ? i : member.mapped()->fusions.begin()->second;
      by_preparation[pipeline.compute_preparation_key()].push_back(
          {&pipeline, i, member ? member.mapped() : nullptr,
           has_fusions ? dependent : Activity::kAll});
    }
    for (const auto& [key, member] : unlisted)
      by_preparation[member->pipeline->compute_preparation_key()].push_back(
          {member->pipeline, std::nullopt, member, member->fusions.begin()->second});
  }

  FusionStage fusions;
  std::map<Key, std::vector<PipelineTask>> by_preparation;
};

/// Returns the clean data that the pending results of `jobs` need, by compute_fixed_steps_key().
std::map<Key, CleanData> make_clean_data(const Plan& plan, const std::vector<TrainingJob>& jobs,
                                         const ResultMask& pending, WorkerListener& listener) {
  std::map<Key, CleanData> all;
  for (const TrainingJob& job : jobs) {
    const JobTasks job_tasks(plan, job, pending);
    for (const auto& [key, tasks] : job_tasks.by_preparation) {
      const Pipeline& pipeline = *tasks[0].pipeline;
      CleanData& data = all[compute_fixed_steps_key(pipeline)];
      if (data.failure) continue;
      try {
        if (!data.clean) {
          listener.begin({job, Activity::kAll, tasks[0].affected_pipeline});
          const Stopwatch stopwatch;
          data.clean.emplace(plan, job, pipeline);
          data.preprocessing_seconds = stopwatch.own_seconds();
        }
        const Batch& samples = data.clean.value().samples;
        if (data.with_gram || !uses_dataset_gram(plan, job, pipeline, samples.format())) continue;
        listener.begin({.job = job, .pipeline = tasks[0].affected_pipeline, .is_timed = false});
        const Stopwatch stopwatch;
        data.with_gram = samples.with_gram_cache();
        data.gram_seconds = stopwatch.own_seconds();
      } catch (...) {
        data.failure = make_exception_record();
      }
    }
  }
  if (!all.empty()) listener.mark_idle();
  return all;
}

}  // namespace

void compute_jobs(const Plan& plan, std::span<const TrainingJob> jobs, const ResultMask& pending,
                  std::size_t job_concurrency, WorkerListener& listener) {
  const auto has_work = [&](const TrainingJob& job) {
    return std::ranges::any_of(plan.schedule().list_results(job), [&](const ResultId& id) {
      return pending[plan.schedule().get_result_index(id)];
    });
  };
  for (auto first = jobs.begin(); first != jobs.end();) {
    const auto end = std::find_if_not(first, jobs.end(), [&](const TrainingJob& job) {
      return job.preprocessing_group == first->preprocessing_group;
    });
    std::vector<TrainingJob> pending_jobs;
    std::copy_if(std::exchange(first, end), end, std::back_inserter(pending_jobs), has_work);
    if (pending_jobs.empty()) continue;
    // The largest first, so that the threads finish together.
    std::ranges::stable_sort(pending_jobs, std::greater(), [&](const TrainingJob& job) {
      return estimate_work(plan, job).total;
    });
    const std::map<Key, CleanData> clean_data =
        make_clean_data(plan, pending_jobs, pending, listener);
    MemoryGate gate(plan.budget().limit(), plan.budget().job_bytes());
    parallel_for(
        pending_jobs.size(),
        [&](std::size_t i) {
          const MemoryGate::Admission admission(gate);
          JobTasks job_tasks(plan, pending_jobs[i], pending);
          for (const auto& [key, tasks] : job_tasks.by_preparation) {
            JobRunner(plan, pending_jobs[i], tasks, pending, listener)
                .run(clean_data.at(compute_fixed_steps_key(*tasks[0].pipeline)));
          }
          job_tasks.fusions.finish(listener);
          listener.mark_idle();
        },
        job_concurrency);
  }
}

}  // namespace facelab
