// A method that violates the plugin contract selected by `fault`.

#include <facelab/plugin.h>

#include <atomic>
#include <csignal>
#include <thread>

using namespace facelab;

namespace {

constexpr auto kFault = Text("fault", "The contract to violate.").by_default("none");
constexpr auto kScale =
    Real("scale", "With fault=range, the features are divided by it.").between(0, 9).by_default(1);

std::atomic<int> call_count = 0;
std::atomic<double> shared_value = 0;

void inject_fault(const std::string& fault) {
  if (fault == "throw") throw std::logic_error("a bug");
  if (fault == "throw-int") throw 7;
  if (fault == "crash") std::raise(SIGKILL);
  if (fault == "exit") std::_Exit(0);
  if (fault == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
  if (fault == "slow") std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const std::string fault = settings[kFault];
  inject_fault(fault);
  if (fault == "nan") return {Projection{training.class_means() * arma::datum::nan}};
  if (fault == "shape") return {Projection{arma::ones(training.samples().n_rows + 1, 2)}};
  if (fault == "hard")
    return {Projection{training.class_means() / (training.class_sizes().min() - 1)}};
  if (fault == "axes") return {Projection{training.components().axes.head_cols(2)}};
  double gain = 1;
  if (fault == "state") gain = ++call_count;
  if (fault == "names") gain = training.class_sizes()[1];
  if (fault == "range") gain = 1 / settings[kScale];
  return {Embedding{[fault, gain](const arma::mat& samples) -> arma::mat {
    if (fault == "export" && samples.n_cols == 18 && ++call_count % 3 == 0)
      fail("injected failure");
    if (fault == "invariance") return arma::abs(samples);
    if (fault == "batch") return samples.each_col() - arma::mean(samples, 1);
    if (fault != "threads") return gain * samples;
    shared_value = samples[0];
    inject_fault("slow");
    return samples + (shared_value - samples[0]);
  }}};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "faulty",
          .parameters = {kFault, kScale},
          .role = Method{.fit = fit, .invariant = always}};
}
