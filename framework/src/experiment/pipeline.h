#pragma once

#include <span>

#include "common/domain/fusion.h"
#include "experiment/chain.h"

namespace facelab {

/// Data augmentation: adds `copy_count` copies of each training sample, corrupted by `noise`.
struct Augmentation {
  Chain noise;
  Index copy_count = 0;
};

/// The stages that are fitted to a training set, at one point of their sweeps.
struct Pipeline {
  Chain preprocess{};  ///< Preprocessors, and methods used as preprocessing steps.
  PluginSpecPtr method{};
  PluginSpecPtr classifier{};  ///< Null if the method outputs class scores.
  std::vector<Augmentation> augment{};
  bool tunes_on_noise = false;  ///< `tune_on: noisy`.

  std::string tuning_measure{};   ///< `tune_by`; empty for the accuracy.
  PluginSpecPtr tuning_plugin{};  ///< Set if that measure is a plugin.
  /// Of a fusion, which has no steps, augmentation or classifier of its own.
  std::vector<Pipeline> members{};

  bool is_fusion() const { return !members.empty(); }
  FusionRule get_fusion_rule() const;
  /// Returns the name of the method of member `index`, with its number if another has that name.
  std::string get_member_name(std::size_t index) const;

  /// Returns the pipelines that are fitted: the members of a fusion, and otherwise this one.
  std::span<const Pipeline> list_leaves() const {
    return is_fusion() ? std::span(members) : std::span(this, 1);
  }

  /// Returns every plugin that the leaves call, with those of `augment` and `tune_by`.
  Chain list_dependencies() const;

  /// Returns the preprocessing steps, the method and the classifier, if any, in that order.
  Chain list_specs() const;

  /// Whether any of list_specs() has a `tune`.
  bool is_tuned() const;

  /// Returns the total number of copies of each training sample that `augment` adds.
  Index count_copies() const;

  /// Returns a key that is equal for pipelines with the same preprocessing and augmentation.
  Key compute_preparation_key() const;

  /// Returns a hash of everything that determines the scores.
  Key compute_key() const;
};

}  // namespace facelab
