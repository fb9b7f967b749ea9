#include "app/run_measures.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>

#include "common/support/console.h"
#include "experiment/measure_reader.h"
#include "report/analysis/results.h"

namespace facelab {
namespace {

constexpr const char* kEvaluationsName = "measure evaluations";

/// The stored form: an array of these.
struct StoredEvaluation {
  Key input;
  double value = 0;
};

}  // namespace

MeasureSet RunMeasures::load_measures(const Manifest& manifest) {
  std::vector<MeasureInfo> infos;
  for (const char* name : {"balanced_accuracy", "macro_f1"}) {
    if (const LoadedPlugin* plugin = registry_.find(Kind::kMeasure, name))
      infos.push_back(describe_measure(*plugin));
  }
  for (const MeasureInfo& info : manifest.measures) {
    if (!std::ranges::contains(infos, info.name, &MeasureInfo::name)) infos.push_back(info);
  }
  const auto report_failure = [this](const std::string& message) {
    const std::lock_guard lock(mutex_);
    failures_.insert(message);
  };
  MeasureSet measures;
  for (const MeasureInfo& info : infos) {
    const LoadedPlugin* plugin = registry_.find(Kind::kMeasure, info.name);
    const Measure* role = plugin != nullptr && describe_measure(*plugin).key == info.key
                              ? &std::get<Measure>(plugin->role)
                              : nullptr;
    measures.add(define_measure(
        {info,
         [this, info, role](const Measure::Input& input) { return evaluate(info, role, input); },
         report_failure}));
  }
  return measures;
}

double RunMeasures::evaluate(const MeasureInfo& info, const Measure* role,
                             const Measure::Input& input) {
  if (role != nullptr && info.key == Key()) return role->compute(input);
  const auto view = [](const auto& matrix) { return std::span(matrix.memptr(), matrix.n_elem); };
  const Key key = info.key.with(info.name, view(input.true_classes), view(input.predicted_classes),
                                view(input.scores), input.class_count,
                                input.positive_class.value_or(input.class_count));
  const auto record = [&](double value) {
    const std::lock_guard lock(mutex_);
    return evaluations_[key] = value;
  };
  if (role == nullptr) {
    const std::lock_guard lock(mutex_);
    if (const auto found = evaluations_.find(key); found != evaluations_.end())
      return found->second;
    fail(
        "its values are not stored, so it needs the plugin, unchanged. Give its directory with "
        "--plugin-dir, or run the experiment again");
  }
  try {
    return record(role->compute(input));
  } catch (const Declined&) {
    record(NAN);
    throw;
  }
}

void RunMeasures::read_evaluations(const Store& store, const Key& run_key) {
  const std::string bytes = store.find_run_value(run_key, kEvaluationsName).value_or("");
  StoredEvaluation stored;
  for (std::size_t offset = 0; offset + sizeof stored <= bytes.size(); offset += sizeof stored) {
    std::memcpy(&stored, &bytes[offset], sizeof stored);
    evaluations_[stored.input] = stored.value;
  }
}

void RunMeasures::write_evaluations(Store& store, const Key& run_key) const {
  if (evaluations_.empty()) return;
  std::string bytes;
  for (const auto& [input, value] : evaluations_) {
    const StoredEvaluation stored{input, value};
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
  }
  store.set_run_value(run_key, kEvaluationsName, bytes);
  store.commit();
}

std::size_t RunMeasures::print_failures() const {
  constexpr std::size_t kMaxPrintedCount = 5;
  for (const std::string& failure : failures_ | std::views::take(kMaxPrintedCount))
    emit_console_event(Message{Message::Level::kError, failure});
  return failures_.size();
}

std::size_t report_run(OutputDirectory& output_directory, ReportRequest request,
                       Registry& registry) {
  Store& store = output_directory.store();
  if (!request.manifest) request.manifest = find_manifest(store, request.run_id);
  const Key run_key = request.manifest->compute_run_key();
  RunMeasures measures(registry);
  measures.read_evaluations(store, run_key);
  request.measures = measures.load_measures(*request.manifest);
  const std::size_t failure_count = write_report(output_directory, std::move(request));
  measures.write_evaluations(store, run_key);
  return failure_count + measures.print_failures();
}

}  // namespace facelab
