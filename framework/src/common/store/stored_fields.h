// The CBOR key of each stored member. The keys are part of the store and model formats: a member
// may be renamed, but its key may not. A key that a file lacks leaves its member at the default, so
// adding a member keeps older files readable.

#pragma once

#include <tuple>

#include "common/domain/cache_revision.h"
#include "common/domain/saved_model.h"
#include "common/store/migration.h"

namespace facelab {

template <class Type, class Member>
struct StoredField {
  const char* key;
  Member Type::* member;
};

/// A tuple of StoredField for each stored type; empty for any other type.
template <class Type>
inline constexpr std::tuple<> kStoredFields{};

template <class Type>
concept Stored = (std::tuple_size_v<decltype(kStoredFields<Type>)> > 0);

template <>
inline constexpr std::tuple kStoredFields<Key>{
    StoredField{"words", &Key::words},
};

template <>
inline constexpr std::tuple kStoredFields<Dependencies>{
    StoredField{"sources", &Dependencies::sources},
    StoredField{"versions", &Dependencies::versions},
    StoredField{"data_files", &Dependencies::data_files},
};

template <>
inline constexpr std::tuple kStoredFields<ScriptRevision>{
    StoredField{"name", &ScriptRevision::name},
    StoredField{"plugin", &ScriptRevision::plugin},
    StoredField{"variant", &ScriptRevision::variant},
    StoredField{"salt", &ScriptRevision::salt},
    StoredField{"data_files", &ScriptRevision::data_files},
};

template <>
inline constexpr std::tuple kStoredFields<Label>{
    StoredField{"name", &Label::name},
    StoredField{"settings", &Label::settings},
    StoredField{"swept", &Label::swept},
    StoredField{"fixed", &Label::fixed},
    StoredField{"is_alias", &Label::is_alias},
    StoredField{"title", &Label::title},
    StoredField{"axis_labels", &Label::axis_labels},
    StoredField{"implied", &Label::implied},
};

template <>
inline constexpr std::tuple kStoredFields<Attribute>{
    StoredField{"name", &Attribute::name},
    StoredField{"values", &Attribute::values},
    StoredField{"of_sample", &Attribute::value_indices},
};

template <>
inline constexpr std::tuple kStoredFields<DatasetInfo>{
    StoredField{"label", &DatasetInfo::label},
    StoredField{"description", &DatasetInfo::description},
    StoredField{"fingerprint", &DatasetInfo::fingerprint},
    StoredField{"credit", &DatasetInfo::credit},
    StoredField{"is_synthetic", &DatasetInfo::is_synthetic},
    StoredField{"classes", &DatasetInfo::classes},
    StoredField{"sample_names", &DatasetInfo::sample_names},
    StoredField{"labels", &DatasetInfo::labels},
    StoredField{"warnings", &DatasetInfo::warnings},
    StoredField{"is_image", &DatasetInfo::is_image},
    StoredField{"has_people", &DatasetInfo::are_classes_people},
    StoredField{"attributes", &DatasetInfo::attributes},
    StoredField{"feature_names", &DatasetInfo::feature_names},
    StoredField{"positive_class", &DatasetInfo::positive_class},
    StoredField{"no_face_count", &DatasetInfo::no_face_count},
    StoredField{"has_center_crops", &DatasetInfo::has_center_crops},
};

template <>
inline constexpr std::tuple kStoredFields<PairList>{
    StoredField{"references", &PairList::references},
    StoredField{"probes", &PairList::probes},
    StoredField{"is_genuine", &PairList::is_genuine},
};

template <>
inline constexpr std::tuple kStoredFields<Split>{
    StoredField{"key", &Split::key},
    StoredField{"repeat", &Split::repeat},
    StoredField{"fold", &Split::fold},
    StoredField{"train", &Split::train},
    StoredField{"gallery", &Split::gallery},
    StoredField{"test", &Split::test},
    StoredField{"unknown", &Split::unenrolled},
    StoredField{"left_out", &Split::unscored_duplicates},
    StoredField{"copies", &Split::duplicate_count},
    StoredField{"strangers", &Split::unenrolled_count},
    StoredField{"permutation", &Split::permutation},
};

template <>
inline constexpr std::tuple kStoredFields<SplitSet>{
    StoredField{"dataset", &SplitSet::dataset},
    StoredField{"protocol", &SplitSet::protocol},
    StoredField{"train_per_class", &SplitSet::train_per_class},
    StoredField{"group_by", &SplitSet::group_by},
    StoredField{"groups", &SplitSet::groups},
    StoredField{"repeats", &SplitSet::repeat_count},
    StoredField{"note", &SplitSet::note},
    StoredField{"splits", &SplitSet::splits},
    StoredField{"leaves_copies_out", &SplitSet::excludes_duplicates},
    StoredField{"unscored", &SplitSet::unscored_splits},
    StoredField{"teacher", &SplitSet::training_dataset},
    StoredField{"pair_folds", &SplitSet::pair_folds},
    StoredField{"pair_file", &SplitSet::pair_file},
    StoredField{"permuted_labels", &SplitSet::permuted_labels},
    StoredField{"permuted_splits", &SplitSet::permuted_splits},
};

template <>
inline constexpr std::tuple kStoredFields<NoiseInfo>{
    StoredField{"label", &NoiseInfo::label},
    StoredField{"level", &NoiseInfo::level},
    StoredField{"level_name", &NoiseInfo::level_name},
    StoredField{"step_levels", &NoiseInfo::step_levels},
    StoredField{"key", &NoiseInfo::key},
    StoredField{"same_as", &NoiseInfo::canonical_index},
    StoredField{"scripts", &NoiseInfo::scripts},
    StoredField{"higher_is_milder", &NoiseInfo::higher_is_milder},
};

template <>
inline constexpr std::tuple kStoredFields<PipelineInfo>{
    StoredField{"preprocess", &PipelineInfo::preprocess},
    StoredField{"method", &PipelineInfo::method},
    StoredField{"classifier", &PipelineInfo::classifier},
    StoredField{"key", &PipelineInfo::key},
    StoredField{"is_pictured", &PipelineInfo::has_pictures},
    StoredField{"tuned_on", &PipelineInfo::tuned_on},
    StoredField{"scripts", &PipelineInfo::scripts},
    StoredField{"is_fitted_for_pairs", &PipelineInfo::is_fitted_for_pairs},
    StoredField{"fusion_rule", &PipelineInfo::fusion_rule},
};

template <>
inline constexpr std::tuple kStoredFields<MeasureInfo>{
    StoredField{"name", &MeasureInfo::name},
    StoredField{"title", &MeasureInfo::title},
    StoredField{"key", &MeasureInfo::key},
    StoredField{"higher_is_better", &MeasureInfo::higher_is_better},
    StoredField{"needs_scores", &MeasureInfo::needs_scores},
    StoredField{"needs_every_class", &MeasureInfo::needs_every_class},
    StoredField{"uses_positive_class", &MeasureInfo::uses_positive_class},
    StoredField{"minimum", &MeasureInfo::minimum},
    StoredField{"maximum", &MeasureInfo::maximum},
};

template <>
inline constexpr std::tuple kStoredFields<ReportOptions>{
    StoredField{"title", &ReportOptions::title},
    StoredField{"figures", &ReportOptions::figures},
    StoredField{"measures", &ReportOptions::measures},
    StoredField{"exports", &ReportOptions::exports},
    StoredField{"details_everywhere", &ReportOptions::details_for_all_conditions},
    StoredField{"alpha", &ReportOptions::alpha},
    StoredField{"reference", &ReportOptions::reference},
    StoredField{"rows", &ReportOptions::rows},
    StoredField{"columns", &ReportOptions::columns},
    StoredField{"panels", &ReportOptions::panels},
    StoredField{"x", &ReportOptions::x},
    StoredField{"where", &ReportOptions::where},
    StoredField{"order", &ReportOptions::order},
    StoredField{"by", &ReportOptions::by},
    StoredField{"best_over", &ReportOptions::best_over},
    StoredField{"worst_over", &ReportOptions::worst_over},
    StoredField{"column_width", &ReportOptions::column_width},
    StoredField{"page_width", &ReportOptions::page_width},
    StoredField{"font_size", &ReportOptions::font_size},
    StoredField{"width", &ReportOptions::width},
    StoredField{"target_fmr", &ReportOptions::target_fmr},
    StoredField{"label", &ReportOptions::label},
    StoredField{"tuned_values_in_cells", &ReportOptions::shows_tuned_values_in_cells},
    StoredField{"error_noises", &ReportOptions::error_noises},
};

template <>
inline constexpr std::tuple kStoredFields<Manifest>{
    StoredField{"format", &Manifest::format},
    StoredField{"experiment", &Manifest::experiment},
    StoredField{"blas", &Manifest::blas},
    StoredField{"shard", &Manifest::shard_index},
    StoredField{"shards", &Manifest::shard_count},
    StoredField{"is_shard_finished", &Manifest::is_shard_finished},
    StoredField{"report", &Manifest::report},
    StoredField{"datasets", &Manifest::datasets},
    StoredField{"trials", &Manifest::split_sets},
    StoredField{"noises", &Manifest::noises},
    StoredField{"pipelines", &Manifest::pipelines},
    StoredField{"split_files", &Manifest::split_files},
    StoredField{"scripts", &Manifest::scripts},
    StoredField{"measures", &Manifest::measures},
};

template <>
inline constexpr std::tuple kStoredFields<Hypothesis>{
    StoredField{"test", &Hypothesis::test},
    StoredField{"m", &Hypothesis::m},
    StoredField{"eigenvalue", &Hypothesis::eigenvalue},
    StoredField{"statistic", &Hypothesis::statistic},
    StoredField{"degrees_of_freedom", &Hypothesis::degrees_of_freedom},
    StoredField{"p_value", &Hypothesis::p_value},
};

template <>
inline constexpr std::tuple kStoredFields<VerificationCounts>{
    StoredField{"false_accepts_64", &VerificationCounts::false_accepts},
    StoredField{"impostors", &VerificationCounts::impostor_count},
};
/// Replaces `false_accepts_64` where all counts fit in 32 bits.
inline constexpr const char* kNarrowFalseAcceptsKey = "false_accepts";

template <>
inline constexpr std::tuple kStoredFields<BinnedScores>{
    StoredField{"genuine", &BinnedScores::genuine},
    StoredField{"impostor", &BinnedScores::impostor},
    StoredField{"impostor_counts", &BinnedScores::impostor_counts},
};

template <>
inline constexpr std::tuple kStoredFields<FitSummary>{
    StoredField{"dimensions", &FitSummary::dimensions},
    StoredField{"chosen", &FitSummary::chosen_settings},
    StoredField{"passed_over", &FitSummary::skipped_component_count},
    StoredField{"tests", &FitSummary::dimension_tests},
};

template <>
inline constexpr std::tuple kStoredFields<Timings>{
    StoredField{"train_seconds", &Timings::train_seconds},
    StoredField{"test_seconds", &Timings::test_seconds},
    StoredField{"shared_seconds", &Timings::shared_seconds},
    StoredField{"shared_test_seconds", &Timings::shared_test_seconds},
};

/// A record is one flat CBOR map of these fields, those of FitSummary and Timings, and one byte
/// string for each named array. No other value in that map may be a byte string.
template <>
inline constexpr std::tuple kStoredFields<Record>{
    StoredField{"status", &Record::status},
    StoredField{"reason", &Record::reason},
    StoredField{"verification", &Record::verification},
};

template <>
inline constexpr std::tuple kStoredFields<Picture>{
    StoredField{"group", &Picture::group},
    StoredField{"caption", &Picture::caption},
    StoredField{"width", &Picture::width},
    StoredField{"height", &Picture::height},
    StoredField{"pixels", &Picture::pixels},
    StoredField{"named_sample", &Picture::caption_sample_index},
    StoredField{"named_class", &Picture::caption_class_index},
    StoredField{"channels", &Picture::channels},
    StoredField{"pair_index", &Picture::pair_index},
};

template <>
inline constexpr std::tuple kStoredFields<Array>{
    StoredField{"name", &Array::name},
    StoredField{"rows", &Array::row_count},
    StoredField{"values", &Array::values},
};

template <>
inline constexpr std::tuple kStoredFields<CacheRevision>{
    StoredField{"salt", &CacheRevision::salt},
    StoredField{"data_files", &CacheRevision::data_files},
    StoredField{"inputs", &CacheRevision::inputs},
    StoredField{"outputs", &CacheRevision::outputs},
};

template <>
inline constexpr std::tuple kStoredFields<Artifacts>{
    StoredField{"pictures", &Artifacts::pictures},
    StoredField{"explanation", &Artifacts::explanation},
    StoredField{"plane", &Artifacts::scatter_points},
    StoredField{"exports", &Artifacts::exports},
    StoredField{"problem", &Artifacts::picture_error},
    StoredField{"export_problem", &Artifacts::export_error},
};

template <>
inline constexpr std::tuple kStoredFields<Format>{
    StoredField{"width", &Format::width},
    StoredField{"height", &Format::height},
    StoredField{"is_image", &Format::is_image},
    StoredField{"white", &Format::white},
    StoredField{"is_whole", &Format::is_whole},
    StoredField{"channels", &Format::channels},
    StoredField{"has_one_scale", &Format::has_one_scale},
};

template <>
inline constexpr std::tuple kStoredFields<SavedStep>{
    StoredField{"plugin", &SavedStep::plugin},
    StoredField{"settings", &SavedStep::settings},
    StoredField{"maps", &SavedStep::maps},
    StoredField{"folder", &SavedStep::base_directory},
    StoredField{"files", &SavedStep::files_key},
    StoredField{"is_method", &SavedStep::is_method},
    StoredField{"dependencies", &SavedStep::dependencies},
};

template <>
inline constexpr std::tuple kStoredFields<FeatureNames>{
    StoredField{"names", &FeatureNames::names},
    StoredField{"numbered", &FeatureNames::unnamed_feature_count},
};

template <>
inline constexpr std::tuple kStoredFields<MemberCalibration>{
    StoredField{"identification_mean", &MemberCalibration::identification_mean},
    StoredField{"identification_scale", &MemberCalibration::identification_scale},
    StoredField{"verification_mean", &MemberCalibration::verification_mean},
    StoredField{"verification_scale", &MemberCalibration::verification_scale},
    StoredField{"min_correct_score", &MemberCalibration::min_correct_score},
    StoredField{"max_correct_score", &MemberCalibration::max_correct_score},
};

template <>
inline constexpr std::tuple kStoredFields<SavedModel>{
    StoredField{"seed", &SavedModel::seed},
    StoredField{"format", &SavedModel::format},
    StoredField{"framing", &SavedModel::geometry_settings},
    StoredField{"classes", &SavedModel::classes},
    StoredField{"preprocess", &SavedModel::preprocess},
    StoredField{"method", &SavedModel::method},
    StoredField{"classifier", &SavedModel::classifier},
    StoredField{"basis", &SavedModel::basis},
    StoredField{"origin", &SavedModel::origin},
    StoredField{"features", &SavedModel::features},
    StoredField{"train", &SavedModel::train},
    StoredField{"gallery", &SavedModel::gallery},
    StoredField{"train_labels", &SavedModel::train_labels},
    StoredField{"gallery_labels", &SavedModel::gallery_labels},
    StoredField{"threshold", &SavedModel::threshold},
    StoredField{"columns", &SavedModel::feature_names},
    StoredField{"false_accept_rate", &SavedModel::false_accept_rate},
    StoredField{"detector", &SavedModel::detector},
    StoredField{"check_samples", &SavedModel::check_samples},
    StoredField{"check_scores", &SavedModel::check_scores},
    StoredField{"check_blas", &SavedModel::check_blas},
    StoredField{"members", &SavedModel::members},
    StoredField{"calibrations", &SavedModel::calibrations},
    StoredField{"fusion_rule", &SavedModel::fusion_rule},
};

}  // namespace facelab
