#include "pipeline/recognizer.h"

#include <ranges>

#include "common/matrix_conversions.h"
#include "common/support/console.h"
#include "common/support/machine.h"
#include "common/support/tolerance.h"
#include "data/image_loading.h"
#include "experiment/language.h"
#include "facelab/files.h"
#include "facelab/parallel.h"
#include "facelab/reductions.h"
#include "facelab/text.h"
#include "pipeline/fixed_steps.h"
#include "pipeline/fusion.h"
#include "pipeline/probes.h"
#include "pipeline/sample_packing.h"

namespace facelab {
namespace {

PluginSpecPtr restore_plugin(const SavedStep& step, Kind kind, Registry& registry) {
  if (step.plugin.empty()) return nullptr;
  auto spec = std::make_shared<PluginSpec>();
  spec->plugin = registry.find(kind, step.plugin);
  if (spec->plugin == nullptr) {
    refuse("the model needs the {} '{}'. Give its directory with --plugin-dir.",
           get_kind_name(kind), step.plugin);
  }
  spec->name = spec->type = step.plugin;
  spec->settings = {step.settings, step.maps, step.base_directory};
  if (!step.base_directory.empty() && spec->compute_files_key() != step.files_key) {
    refuse(
        "the model's {} reads files ({}, from {}) that are missing or have changed. Restore them, "
        "or train the model again.",
        step.plugin, spec->format_settings(), step.base_directory);
  }
  return spec;
}

Settings get_normalizer_settings(const SavedModel& model,
                                 const std::optional<std::string>& eyes_option) {
  Settings settings{model.geometry_settings, {}, {}};
  if (eyes_option && *eyes_option != "detect")
    settings.scalars.erase(std::string(language::kDetector.name));
  if (eyes_option) return settings.with(language::kEyes.name, *eyes_option);
  if (settings.has(language::kAlign) && !settings.has(language::kEyes)) {
    refuse(
        "the model aligns faces by their eyes. Give their positions with --eyes FILE, or --eyes "
        "detect.");
  }
  return settings;
}

/// Fills `rows` with the indices of the highest `scores`, descending. Ties go to the lower index.
void find_top_rows(std::span<const double> scores, arma::uvec& rows) {
  if (rows.n_elem == 1) {
    rows[0] = find_argmax(scores);
    return;
  }
  std::ranges::partial_sort_copy(std::views::iota(0UZ, scores.size()), rows, [&](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
}

}  // namespace

Recognizer::Recognizer(SavedModel model, Registry& registry,
                       const std::optional<std::string>& eyes_option)
    : model_(std::move(model)),
      normalizer_(get_normalizer_settings(model_, eyes_option)),
      detector_(make_detector_spec(get_normalizer_settings(model_, eyes_option), registry)) {
  for (SavedModel& member : std::exchange(model_.members, {}))
    members_.emplace_back(std::move(member), registry, eyes_option);
  if (!members_.empty()) return;
  for (const SavedStep& step : model_.preprocess) {
    pipeline_.preprocess.push_back(
        restore_step(step, step.is_method ? Kind::kMethod : Kind::kPreprocessor, registry));
  }
  if (!model_.train.empty())
    pipeline_.method = restore_step(model_.method, Kind::kMethod, registry);
  pipeline_.classifier = restore_step(model_.classifier, Kind::kClassifier, registry);
  if (detector_) plugins_.push_back({model_.detector, detector_->plugin});
  check_model_data_files(plugins_);

  std::string mismatch;
  try {
    fit_pipeline();
    mismatch = describe_mismatch();
  } catch (const std::exception& error) {
    check_model_data_files(plugins_);
    if (list_code_changes(plugins_).empty()) throw;
    mismatch = fmt::format("fails ({})", error.what());
  }
  check_model_data_files(plugins_);  // Scripts have now read the files that they load lazily.
  std::vector<std::string> names;
  for (const auto& [saved, loaded] : plugins_) {
    if (!is_bundled(*loaded)) names.push_back(fmt::format("'{}'", loaded->name));
  }
  const std::vector<std::string> changes = list_code_changes(plugins_);
  if (!mismatch.empty() && changes.empty() && model_.check_blas != describe_blas()) {
    // An iterative fit amplifies the rounding of another kernel beyond any fixed tolerance.
    warn(
        fmt::format("the model {}. Its scripts and observed files are unchanged, but it was "
                    "trained with another BLAS kernel ({}).",
                    mismatch, model_.check_blas));
  } else if (!mismatch.empty()) {
    refuse("the model {}: {}. Restore the state at training, or train the model again.", mismatch,
           !changes.empty() ? join_truncated(changes)
                            : fmt::format("{} has changed, reads a file that has changed, or is "
                                          "not deterministic",
                                          names.empty() ? "facelab" : join(names, " or ")));
  }
  if (!names.empty() && model_.check_scores.values.empty()) {
    warn(fmt::format(
        "the model's format has no check values, so a change to {} since training cannot be "
        "detected. Train it again to add them.",
        join(names, " or ")));
  }
}

PluginSpecPtr Recognizer::restore_step(const SavedStep& step, Kind kind, Registry& registry) {
  PluginSpecPtr spec = restore_plugin(step, kind, registry);
  if (spec) plugins_.push_back({step.dependencies, spec->plugin});
  return spec;
}

std::string Recognizer::describe_mismatch() const {
  const arma::mat expected = to_matrix(model_.check_scores);
  if (expected.empty()) return "";
  const Batch samples = unpack_samples(model_.check_samples, model_.format, expected.n_cols);
  const arma::mat actual = score_block(samples).identification;
  return are_close(actual, expected, kErrorTolerance)
             ? ""
             : "no longer gives the scores that it gave at training";
}

void Recognizer::fit_pipeline() {
  const Random random = make_fitting_stream(model_.seed, 0, 0);
  fixed_steps_ = get_fixed_steps(pipeline_.preprocess);

  if (model_.train.empty()) {
    fitted_.candidate = Candidate::from_pipeline(pipeline_);
    fitted_.enroll_features(to_matrix(model_.features),
                            {to_uvec(model_.gallery_labels), model_.classes},
                            random.branch("classifier"));
    return;
  }
  const auto restore_samples = [&](const std::vector<std::uint8_t>& bytes,
                                   const IndexList& labels) -> TrainingDataPtr {
    if (bytes.empty()) return nullptr;
    return std::make_shared<TrainingData>(LabeledSamples{
        apply_fixed_steps(unpack_samples(bytes, model_.format, labels.size()), fixed_steps_),
        to_uvec(labels), model_.classes});
  };
  fitted_ = Fitter(restore_samples(model_.train, model_.train_labels),
                   restore_samples(model_.gallery, model_.gallery_labels), random)
                .fit(Candidate::from_pipeline(pipeline_));
}

Batch Recognizer::load_images(std::span<const Collection::Sample> files) const {
  const Format& format = model_.format;
  auto samples = std::make_shared<Samples>(format, files.size());
  parallel_for(files.size(), [&](Index i) {
    Image image =
        read_image(files[i].name, format.channels > 1 ? ColorMode::kRgb : ColorMode::kGray);
    normalizer_.apply(image, files[i]);
    if (image.width() != format.width || image.height() != format.height) {
      refuse("{} is {}x{}, but the model is for {}x{}. {}", files[i].name, image.width(),
             image.height(), format.width, format.height,
             image.width() == format.height && image.height() == format.width
                 ? "The training images may be transposed; give their array's 'size'."
                 : "Train with 'resize' to take any size.");
    }
    if (image.white > format.white && image.pixels.max() < image.white / 8) {
      refuse(
          "{} has 16 bits, but its maximum value is {}, so it would be nearly black. Rescale it "
          "to the full range.",
          files[i].name, image.pixels.max());
    }
    convert_bit_depth(image, format);
    samples->set(i, image);
  });
  return Batch(samples);
}

TopClasses Recognizer::rank_classes(const std::vector<Collection::Sample>& files,
                                    Index top_count) const {
  return rank_blocks(files.size(), top_count, [&](Index first, Index size) {
    return load_images(std::span(files).subspan(first, size));
  });
}

TopClasses Recognizer::rank_classes(const arma::mat& table, Index top_count) const {
  return rank_blocks(table.n_cols, top_count, [&](Index first, Index size) {
    return Batch(model_.format, table.cols(first, first + size - 1));
  });
}

Scores Recognizer::score_block(const Batch& samples) const {
  if (!members_.empty()) {
    std::vector<Scores> member_scores;
    for (const Recognizer& member : members_) member_scores.push_back(member.score_block(samples));
    return fuse_scores(model_.fusion_rule, model_.calibrations, member_scores).scores;
  }
  const Batch batch = apply_fixed_steps(samples, fixed_steps_);
  if (fitted_.method) return Probes(batch).score(fitted_, true);
  if (batch.format().features() != model_.origin.row_count) {
    refuse("the model's preprocessing gave {} features at training, and now gives {}",
           model_.origin.row_count, batch.format().features());
  }
  const auto project = [basis = to_matrix(model_.basis),
                        origin = to_matrix(model_.origin)](const arma::mat& block) -> arma::mat {
    return basis.t() * (block.each_col() - origin);
  };
  return fitted_.score_features(batch.map_blocks(fitted_.dimensions, std::cref(project)), true);
}

TopClasses Recognizer::rank_blocks(Index count, Index top_count,
                                   const std::function<Batch(Index, Index)>& load_batch) const {
  const Recognizer& leaf = members_.empty() ? *this : members_[0];
  const Index block_size =
      get_probe_block_size(leaf.model_.gallery_labels.size(), model_.format.features());
  const Index class_count = leaf.fitted_.classes.n_elem;
  top_count = std::min(top_count, class_count);
  TopClasses top_classes{arma::umat(top_count, count), arma::mat(top_count, count)};
  arma::vec max_scores(count);
  for (Index first = 0; first < count; first += block_size) {
    const Scores scores = score_block(load_batch(first, std::min(block_size, count - first)));
    top_classes.unconverged = arma::join_cols(top_classes.unconverged, scores.unconverged + first);
    parallel_for_chunked(scores.identification.n_cols, [&](Index j) {
      arma::uvec rows = top_classes.rows.unsafe_col(first + j);
      find_top_rows({scores.identification.colptr(j), class_count}, rows);
      const arma::vec verification = scores.get_verification().unsafe_col(j);
      top_classes.scores.col(first + j) = verification(rows);
      max_scores[first + j] = find_maximum({verification.memptr(), class_count});
    });
  }
  if (count > 0) top_classes.max_score = max_scores.max();
  return top_classes;
}

}  // namespace facelab
