#include "app/conformance/checks.h"

#include <future>

#include "app/conformance/measure_checks.h"
#include "app/conformance/plugin_outputs.h"
#include "common/support/atomic_file.h"
#include "experiment/values.h"
#include "facelab/text.h"
#include "pipeline/fitter.h"

namespace facelab {
namespace {

using Type = Parameter::Type;
using Attempt = std::function<void(const PluginSpec&, const ToyData&)>;

constexpr double kRoundingTolerance = 1e-6;

arma::mat compute_output(const PluginSpec& spec, const ToyData& toy) {
  return fit_plugin(spec, toy)(toy);
}

void expect_same(const arma::mat& first, const arma::mat& second, double tolerance) {
  if (arma::size(first) != arma::size(second)) fail("the outputs differ in shape");
  if (first.has_nan() || second.has_nan()) fail("an output is NaN");
  const double difference = arma::abs(first - second).max();
  const double size = arma::abs(first).max();
  if (!(difference <= tolerance * size))
    fail("outputs of magnitude {:.3g} differ by {:.3g}", size, difference);
}

PluginSpec with_setting(PluginSpec spec, std::string_view name, std::string text) {
  spec.settings = spec.settings.with(name, std::move(text));
  return spec;
}

/// `spec`, and a copy for each other value of each choice and flag.
std::vector<PluginSpec> list_variants(const PluginSpec& spec) {
  std::vector<PluginSpec> variants = {spec};
  for (const Parameter& parameter : spec.plugin->parameters) {
    if (parameter.type != Type::kChoice && parameter.type != Type::kFlag) continue;
    if (!spec.settings.has(parameter)) continue;
    for (const std::string& word :
         split(parameter.type == Type::kFlag ? "true false" : parameter.keywords, ' ')) {
      if (!spec.settings.is(parameter, word))
        variants.push_back(with_setting(spec, parameter.name, word));
    }
  }
  return variants;
}

/// Returns how many of the attempts the plugin did not decline.
int try_each(const std::vector<PluginSpec>& specs, const std::vector<ToyData>& toys,
             const Attempt& attempt) {
  int accepted_count = 0;
  for (const PluginSpec& spec : specs) {
    const bool is_reader = spec.plugin->kind() == Kind::kReader;
    for (const ToyData& toy : std::span(toys).first(is_reader ? 1 : toys.size())) {
      try {
        attempt(spec, toy);
        ++accepted_count;
      } catch (const Declined&) {
        continue;
      } catch (const std::exception& error) {
        fail("{}with [{}]: {}", is_reader ? "" : "on " + toy.name + ", ", spec.format_settings(),
             error.what());
      }
    }
  }
  return accepted_count;
}

void check_runs(const PluginSpec& spec, const ToyData& toy) { compute_output(spec, toy); }

void check_determinism(const PluginSpec& spec, const ToyData& toy) {
  expect_same(compute_output(spec, toy), compute_output(spec, toy), 0);
}

void check_thread_safety(const PluginSpec& spec, const ToyData& toy) {
  constexpr int kThreadCount = 4;
  const int rounds = spec.plugin->kind() == Kind::kReader ? 1 : 6;
  // Each thread has its own probes, so that state which leaks between them changes an output.
  const OutputFunction shared = fit_plugin(spec, toy);
  std::vector<std::pair<ToyData, arma::mat>> tasks;
  for (Index i = 0; i < kThreadCount; ++i) {
    const ToyData subset = toy.with_probes(arma::regspace<arma::uvec>(i, i + 3));
    tasks.emplace_back(subset, shared(subset));
  }
  std::vector<std::future<void>> threads;
  threads.reserve(tasks.size());
  for (const auto& task : tasks) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (int round = 0; round < rounds; ++round) {
        expect_same(task.second, shared(task.first), 0);
        expect_same(task.second, compute_output(spec, task.first), 0);
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

void check_probe_independence(const PluginSpec& spec, const ToyData& toy) {
  const OutputFunction compute = fit_plugin(spec, toy);
  const arma::mat together = compute(toy);
  for (Index i = 0; i < together.n_cols; ++i) {
    expect_same(together.col(i), compute(toy.with_probes({i})), 100 * kRoundingTolerance);
  }
}

void check_label_invariance(const PluginSpec& spec, const ToyData& toy) {
  // Iterative solvers stop at another point when the classes come in another order.
  constexpr double kSolverTolerance = 1e-3;
  ToyData renamed = toy;
  renamed.train.classes = toy.train.classes.max() - toy.train.classes;
  expect_same(compute_output(spec, toy), compute_output(spec, renamed), kSolverTolerance);
}

void check_rotation_invariance(const PluginSpec& spec, const ToyData& toy) {
  const Candidate candidate = make_candidate(spec);
  const Batch& samples = toy.train.batch;
  if (select_coordinates(candidate.method, candidate.classifier, samples.size(),
                         samples.format()) == CoordinateKind::kFeatures)
    return;
  expect_same(compute_output_on_features(spec, toy), compute_output(spec, toy),
              100 * kRoundingTolerance);
}

void check_nesting(const PluginSpec& spec, const ToyData& toy) {
  const auto& method = spec.role<Method>();
  const auto coordinates = Fitter(std::make_shared<TrainingData>(toy.train), nullptr, Random(1))
                               .get_coordinates(make_candidate(spec));
  const auto features = [&](const char* count) {
    return FittedMethod({&spec, spec.settings.with(method.nested, count)}, coordinates, nullptr,
                        Random(1))
        .gallery_features;
  };
  const arma::mat two = features("2");
  expect_same(two, features("all").head_rows(std::min<Index>(two.n_rows, 2)), kRoundingTolerance);
}

/// Values across a number's range: its bounds, and some that are often special cases.
std::vector<std::string> list_test_values(const Parameter& parameter, std::vector<double> values) {
  constexpr double kMaxTestValue = 1000;
  std::vector<std::string> texts;
  if (parameter.type != Type::kInteger && parameter.type != Type::kReal) return texts;
  values.insert(values.end(), {-1, 0, parameter.minimum, parameter.maximum});
  for (const double value : values) {
    Diagnostics problems("");
    const std::string text = fmt::format("{}", value);
    if (std::abs(value) <= kMaxTestValue && !std::ranges::contains(texts, text) &&
        check_value(parameter, Node::scalar(text), problems)) {
      texts.push_back(text);
    }
  }
  return texts;
}

void check_harmless(const PluginSpec& spec, const ToyData& toy) {
  if (!spec.role<Noise>().harmless(spec.settings)) return;
  // The host would not call a noise that says that it is harmless, so this copy does not say so.
  LoadedPlugin undeclared = *spec.plugin;
  std::get<Noise>(undeclared.role).harmless = never;
  PluginSpec forced = spec;
  forced.plugin = &undeclared;
  if (!arma::approx_equal(compute_output(forced, toy), compute_output(spec, toy), "reldiff",
                          kRoundingTolerance)) {
    fail("with {}, it changes a sample", spec.format_settings());
  }
}

/// Tries every pair of a level and a value of one other number.
void check_harmless_settings(const PluginSpec& spec, const ToyData& toy) {
  const std::vector<double> typical_values = {0.001, 0.01, 0.1, 0.5, 1, 2, 3, 5, 10, 100};
  std::vector<PluginSpec> levels = {spec};
  for (const Parameter& parameter : spec.plugin->parameters) {
    if (parameter.name != spec.role<Noise>().level) continue;
    for (const std::string& text : list_test_values(parameter, typical_values)) {
      levels.push_back(with_setting(spec, parameter.name, text));
    }
  }
  for (const PluginSpec& at_level : levels) {
    check_harmless(at_level, toy);
    for (const Parameter& parameter : spec.plugin->parameters) {
      if (parameter.name == spec.role<Noise>().level) continue;
      for (const std::string& text : list_test_values(parameter, typical_values)) {
        check_harmless(with_setting(at_level, parameter.name, text), toy);
      }
    }
  }
}

void check_byte_equivalence(const PluginSpec& spec, const ToyData& toy) {
  LoadedPlugin plugin = *spec.plugin;
  std::get<Noise>(plugin.role).corrupt_bytes = {};
  PluginSpec on_floats = spec;
  on_floats.plugin = &plugin;
  expect_same(compute_output(on_floats, toy), compute_output(spec, toy), 0);
}

/// The host refuses values outside a range, so the range itself must be safe, including its bounds.
void check_range_bounds(const PluginSpec& spec, const std::vector<ToyData>& toys) {
  for (const Parameter& parameter : spec.plugin->parameters) {
    for (const std::string& text : list_test_values(parameter, {})) {
      try_each({with_setting(spec, parameter.name, text)}, toys,
               [](const PluginSpec& tried, const ToyData& toy) {
                 try {
                   compute_output(tried, toy);
                 } catch (const InputError&) {
                   decline("a reader may refuse a combination of values");
                 }
               });
    }
  }
}

void check_bad_files(const LoadedPlugin& plugin, const Parameter& path) {
  const TemporaryDirectory scratch;
  write_file(scratch.path() / "empty", "");
  write_file(scratch.path() / "garbage", std::string("\x01\xff\0\x80 not data\n", 14));
  for (const char* name : {"absent", "empty", "garbage"}) {
    PluginSpec spec = make_plugin_spec(plugin, fmt::format("{}: {}", path.name, name));
    spec.settings.base_directory = scratch.path();
    try {
      spec.role<Reader>().read(spec.settings);
    } catch (const InputError&) {
      continue;
    }
    fail("it accepted a file that is {}", name);
  }
}

}  // namespace

std::vector<Check> list_checks(const LoadedPlugin& plugin, const std::string& parameters) {
  const Kind kind = plugin.kind();
  if (kind == Kind::kMeasure) return list_measure_checks(plugin);
  std::vector<Check> checks;
  const auto path = std::ranges::find_if(plugin.parameters, [](const Parameter& parameter) {
    return parameter.type == Type::kPath && parameter.is_required;
  });
  if (kind == Kind::kReader && path != plugin.parameters.end()) {
    checks.push_back({parameters.empty()
                          ? "refuses bad files (to check more, give a good one with --set)"
                          : "refuses bad files",
                      "call refuse() with the file's name and the cause.",
                      [&plugin, path] { check_bad_files(plugin, *path); }});
    if (parameters.empty()) return checks;
  }

  const std::vector<PluginSpec> variants = list_variants(make_plugin_spec(plugin, parameters));
  // Noise is cheap, and may be defined only from 32 pixels per side.
  const std::vector<ToyData> ordinary = {make_ordinary_images(kind == Kind::kNoise ? 2 : 1),
                                         make_ordinary_table()};
  const auto add = [&](const char* claim, const Attempt& attempt, const char* remedy) {
    checks.push_back({claim, remedy, [=] { try_each(variants, ordinary, attempt); }});
  };
  checks.push_back(
      {"gives finite outputs of the right shape",
       "return a column for each sample, and decline() where the plugin does not apply.", [=] {
         if (try_each(variants, ordinary, check_runs) == 0) fail("it declined all ordinary data");
       }});
  add("is deterministic", check_determinism,
      "take random numbers only from the Random argument, and keep no static or global state.");
  add("is thread-safe", check_thread_safety,
      "write to no static, global or captured variable; use local ones.");
  if (kind != Kind::kReader) {
    add("treats each probe independently of the others", check_probe_independence,
        "compute means, scales and the like from the training set, never from the probes.");
    checks.push_back({"gives an output or a reason on degenerate data",
                      "find the cause (use rank_of() or components(), and guard divisions), and "
                      "call decline() with it.",
                      [=] { try_each(variants, make_degenerate_data(), check_runs); }});
  }
  if (kind == Kind::kMethod || kind == Kind::kClassifier) {
    add("does not depend on the names of the classes", check_label_invariance,
        "use labels only to group samples, never as numbers or as an order.");
    add("is invariant to rotations where it declares so", check_rotation_invariance,
        "remove .invariant, or use only inner products and distances to training samples. Take "
        "the number of features from format(), not from the matrix.");
  }
  if (kind == Kind::kMethod && !std::get<Method>(plugin.role).nested.empty()) {
    add("is nested as it declares", check_nesting,
        "remove .nested, or make fewer features the first rows of more; see count_to_keep().");
  }
  if (kind == Kind::kNoise) {
    add("is harmless where it declares so", check_harmless_settings,
        "correct .harmless, or remove it.");
    if (std::get<Noise>(plugin.role).corrupt_bytes != nullptr) {
      add("gives the same result on bytes as on floats", check_byte_equivalence,
          "make .corrupt_bytes give what .corrupt gives after rounding, or remove it.");
    }
  }
  checks.push_back({"works at the bounds of its parameters' ranges",
                    "narrow the parameter's range with above(), at_least() or between().",
                    [=] { check_range_bounds(variants[0], ordinary); }});
  return checks;
}

}  // namespace facelab
