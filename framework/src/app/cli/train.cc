#include "app/cli/common_options.h"
#include "common/store/model_file.h"
#include "execution/training.h"
#include "facelab/text.h"
#include "report/analysis/key_formatter.h"

namespace facelab {
namespace {

/// Removes the pipelines whose method is not `method_name`. Throws InputError unless one remains.
void select_pipeline(Experiment& experiment, const std::optional<std::string>& method_name) {
  std::vector<std::string> names;
  for (const Pipeline& pipeline : experiment.pipelines) {
    if (!std::ranges::contains(names, pipeline.method->name))
      names.push_back(pipeline.method->name);
  }
  std::erase_if(experiment.pipelines, [&](const Pipeline& pipeline) {
    return method_name && pipeline.method->name != *method_name;
  });
  if (method_name && experiment.pipelines.size() > 1) {
    refuse(
        "{}: a model is one pipeline, but {} has {}. Give it one value for each parameter, one "
        "preprocessing and one classifier, or use 'tune'. If it has several entries, name them "
        "with 'as'.",
        experiment.pipelines[0].method->location, *method_name, experiment.pipelines.size());
  }
  if (experiment.pipelines.size() != 1) {
    refuse(
        "{}: a model is one pipeline, but {} are specified. Choose one of {} with --method, and "
        "remove its sweeps ('tune' is allowed).",
        experiment.file.string(), experiment.pipelines.size(), join_truncated(names));
  }
}

int execute_train_command(const Arguments& arguments) {
  const std::optional<std::string> out = arguments.get_string("out");
  if (!out) refuse("train requires --out MODEL.");
  if (std::filesystem::exists(*out) && !is_model_file(*out)) {
    refuse("{} exists and is not a model, so it is not replaced. Specify another path.", *out);
  }
  const auto false_accept_rate = arguments.get_number(Real("false-accepts", "").above(0).below(1));
  Planner planner(parse_plan_options(arguments));
  Experiment experiment = planner.load_experiment(arguments.operands[0]);
  select_pipeline(experiment, arguments.get_string("method"));
  if (!experiment.has_explicit_protocol) {
    ProtocolSpec& default_protocol = experiment.protocols[0];
    default_protocol.protocol = find_protocol("resubstitution");
    default_protocol.spec.settings = Settings().with(kRepeats.name, "1");
  }
  const auto plan = planner.create_plan(std::move(experiment));
  for (const DatasetInfo& dataset : plan->manifest().datasets) emit_dataset_warnings(dataset);
  const SplitSet& split_set = plan->manifest().split_sets[0];
  if (plan->manifest().split_sets.size() > 1 ||
      std::ranges::any_of(plan->schedule().jobs(), &TrainingJob::noise_group)) {
    refuse(
        "{}: a model has one training set, but the datasets, the protocol or the training "
        "noise give several. Remove those sweeps.",
        arguments.operands[0]);
  }
  if (split_set.has_pairs()) {
    refuse(
        "{}: a model identifies the classes that it enrolls, but the protocol 'pairs' enrolls "
        "none. Remove 'protocol' to train on all the data.",
        arguments.operands[0]);
  }
  if (split_set.splits.empty()) refuse("{}: {}.", arguments.operands[0], split_set.note);
  if (const Format& format = plan->datasets()[0].samples->format();
      format.is_image && format.white == 0) {
    refuse(
        "{}: the intensity range of these images is unknown, so image files cannot be scaled to "
        "match. Set the dataset's 'white'.",
        arguments.operands[0]);
  }
  if (plan->manifest().pipelines[0].tuned_on == "noisy" && plan->experiment().noises.size() > 1) {
    refuse("{}: 'tune_on: noisy' requires exactly one noise setting; got {}.",
           arguments.operands[0], plan->experiment().noises.size());
  }
  TrainingResult training;
  try {
    training = train_model(*plan, false_accept_rate);
  } catch (const Declined& reason) {
    refuse("{}: the pipeline does not apply: {}.", arguments.operands[0], reason.what());
  }
  save_model(*out, training.model);
  const Dataset& training_dataset = plan->datasets()[split_set.training_dataset];
  print_output("{}: {}, trained on {} of {}.\n", *out,
               KeyFormatter(plan->manifest()).format_pipeline(0),
               split_set.splits[0].count_training_samples(training_dataset.size()),
               training_dataset.describe());
  if (false_accept_rate) {
    print_output(
        "Scores below {:.6g} will be 'unknown', for a false accept rate of about {:.3g}%. It is "
        "estimated from {}, "
        "each scored without its class.\n",
        training.model.threshold, 100 * *false_accept_rate,
        pluralize(training.impostor_count, training.model.format.is_image ? "image" : "sample"));
  }
  return kExitSuccess;
}

}  // namespace

Command make_train_command() {
  return {"train",
          "FILE.yaml",
          "Fit one pipeline and save it: on all the data or, with a protocol, its first split",
          "facelab train staff.yaml --method dcv --false-accepts 0.01 --out staff.model",
          {{"out", "MODEL", "The file to write."},
           {"false-accepts", "RATE",
            "Save a threshold that accepts about this fraction of impostors, as in 0.01."},
           {"method", "NAME", "The method to train, if the experiment has several."},
           kThreadsOption,
           kMemoryOption,
           kDataDirOption,
           kPluginDirOption},
          execute_train_command};
}

}  // namespace facelab
