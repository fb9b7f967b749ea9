// The plugin interface: all that most plugins need to include. docs/writing-plugins.md shows each
// kind.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "facelab/collection.h"
#include "facelab/error.h"
#include "facelab/image.h"
#include "facelab/measure.h"
#include "facelab/memory_needs.h"
#include "facelab/model.h"
#include "facelab/parameter.h"
#include "facelab/random.h"
#include "facelab/training_set.h"

namespace facelab {

/// A std::function that also accepts an overloaded name, such as `read`.
template <class Signature>
struct Function : std::function<Signature> {
  using std::function<Signature>::function;
  Function(Signature* pointer) : std::function<Signature>(pointer) {}  // NOLINT(*-explicit-*)
};

/// For a trait that holds for all settings, or for none.
bool always(const Settings& settings);
bool never(const Settings& settings);

/// Returns the memory that a fit of this size takes, or declines a size past the plugin's limits.
/// Without it, the host allows for the principal components and two more copies of the samples.
using NeedsFunction = Function<MemoryNeeds(const JobSize&, const Settings&)>;

/// Fits a feature extractor, or a classifier of its own, to a training set.
struct Method {
  enum class Output {
    kFeatures,  ///< A Projection or an Embedding, whose features go to a classifier.
    kScores,    ///< A Scorer. The method takes no classifier, and is fitted to the gallery.
    kSamples,   ///< The identity. The classifier's `invariant` then selects the coordinates.
  };

  Function<Model(const TrainingSet&, const Settings&, Random&)> fit{};
  Output output = Output::kFeatures;

  /// Whether rotating all samples about the origin changes no result. With fewer samples than
  /// features, such a method receives span coordinates (span.h) in place of the features.
  Function<bool(const Settings&)> invariant = never;

  /// The name of a parameter that counts features, where fewer features are the leading rows of
  /// more. The host fits once, with the value `all`, and serves every value from that model.
  std::string_view nested{};

  /// Returns candidate settings, the preferred first, which the host selects among by
  /// cross-validation.
  Function<std::vector<Settings>(const TrainingSet&, const Settings&)> propose{};

  /// The samples must be images, and grayscale ones unless `accepts_color`.
  bool needs_images = false;

  /// For use as a preprocessing step: see Preprocessor::has_one_scale.
  bool has_one_scale = false;

  NeedsFunction needs{};

  /// A few features cost much less than all. Where they are few, the host rounds `nested` up to a
  /// power of two, and uses `all` only if that is declined. It then passes the features themselves,
  /// since span coordinates require all principal components.
  bool is_cheaper_narrow = false;

  bool accepts_color = false;  ///< See `needs_images`.
};

/// Fits a Scorer to the features of a gallery.
struct Classifier {
  Function<Scorer(const TrainingSet& gallery, const Settings&, Random&)> fit{};
  Function<bool(const Settings&)> invariant = never;  ///< As for Method.
  NeedsFunction needs{};

  /// For the protocol `pairs`, which skips a classifier without it. `training` holds the features
  /// of other identities than those of the pairs. It is null unless `pairs_need_training`.
  Function<PairScorer(const TrainingSet* training, const Settings&)> make_pair_scorer{};
  Function<bool(const Settings&)> pairs_need_training = never;
};

/// Corrupts samples or training labels. Set either `corrupt` or `relabel`.
struct Noise {
  /// Changes an image in place, and keeps its size. Unless `accepts_color`, it is called on each
  /// channel, with the same random stream.
  Function<void(Image&, const Settings&, Random&)> corrupt{};

  /// Returns the new label, below `class_count`, of one training sample.
  Function<Index(Index label, Index class_count, const Settings&, Random&)> relabel{};

  /// The name of the parameter on the x axis of a noise curve.
  std::string_view level{};

  /// Whether these settings change nothing, so that the clean results can be reused.
  Function<bool(const Settings&)> harmless = never;

  /// If false, `corrupt` receives each row of a table as an image of height 1.
  bool needs_images = true;

  /// Replaces `corrupt` for tables. `standard_deviations` are those of the features among the clean
  /// training samples.
  Function<void(arma::vec& row, const arma::vec& standard_deviations, const Settings&, Random&)>
      corrupt_row{};

  /// Optional: `corrupt` followed by rounding, for one channel of an 8-bit image, row by row. It
  /// saves the conversions to floats and back, which can cost more than a simple noise does.
  Function<void(std::span<std::uint8_t> pixels, const Settings&, Random&)> corrupt_bytes{};

  bool accepts_color = false;  ///< `corrupt` receives all the channels of an image at once.

  bool higher_is_milder = false;  ///< A higher `level` corrupts less, as a quality factor does.
};

/// Of the values of one sample.
struct Moments {
  double mean = 0;
  double variance = 0;  ///< With divisor `count`. Exactly 0 for a constant sample.
  Index count = 0;
};

/// Every value x of a sample becomes gain · x + offset.
struct Rescaling {
  double gain = 1;
  double offset = 0;
};

/// Transforms samples before the method. Set one of the four functions.
struct Preprocessor {
  /// Changes an image in place: each channel in turn, unless `accepts_color`. It must clear
  /// Image::is_whole and Image::white where they no longer hold.
  Function<void(Image&, const Settings&)> filter{};

  /// Returns an affine map of one sample's values. 8-bit images then stay bytes.
  Function<Rescaling(const Moments&, const Settings&)> rescale{};

  /// Fits a transform, anew on every training set and inner fold. If it changes the number of
  /// features, the result is no longer an image.
  Function<Mapping(const TrainingSet&, const Settings&)> learn{};

  /// Returns a fixed map from samples of this format to any number of features. It is applied once
  /// to each sample, whatever the number of splits.
  Function<Mapping(const Format&, const Settings&)> extract{};

  /// The samples must be images, and grayscale ones unless `accepts_color`. A `filter` always
  /// requires images, and takes color.
  bool needs_images = false;

  /// All features from `learn` or `extract` are in the same unit, so their Gram matrix is accurate.
  bool has_one_scale = false;

  /// `extract` is slow enough for its features to be cached on disk.
  bool is_costly = false;

  /// For `learn` and `extract`. Without it, they are assumed to keep the number of features.
  NeedsFunction needs{};

  /// `filter` leaves Image::is_whole and Image::white as they are, so 8-bit images stay bytes.
  /// Without it, the memory estimate counts the result as doubles.
  bool keeps_bytes = false;

  bool accepts_color = false;  ///< It receives all the channels of an image at once.

  /// For a `filter` with `accepts_color` that changes the size or the channel count: returns the
  /// input's format with those of the result.
  Function<Format(const Format&, const Settings&)> get_output_format{};

  /// For an `extract` that converts images to a size or a channel count of its own, as a network
  /// does: returns the input's format with those. It is called when an experiment is checked, so an
  /// InputError from it stops the run before any work.
  Function<Format(const Format&, const Settings&)> get_input_format{};
};

/// Loads or generates samples. Throws InputError if it cannot.
struct Reader {
  Function<Collection(const Settings&)> read{};
};

/// Detects the faces in a photograph, for `eyes: detect`. Set one of the two functions. Coordinates
/// are in pixels, with (0, 0) at the center of the top left pixel.
struct EyeDetector {
  /// The x and y of one eye and then of the other.
  using Eyes = std::array<double, 4>;

  struct Face {
    std::array<double, 4> box;  ///< Left, top, width and height.
    /// The x and y of the two eyes, the tip of the nose, and the two corners of the mouth.
    std::array<double, 10> landmarks;
  };

  /// Returns the eyes of each face in a grayscale image.
  Function<std::vector<Eyes>(const Image&, const Settings&)> find{};

  /// Returns each face in an RGB image, with the five landmarks that `template: arcface` needs.
  Function<std::vector<Face>(const Image&, const Settings&)> find_faces{};
};

struct Plugin {
  std::string_view name{};
  std::string_view summary{};  ///< One line.
  std::string_view manual{};   ///< The definition and its reference.
  std::vector<Parameter> parameters{};
  std::variant<Method, Classifier, Noise, Preprocessor, Reader, EyeDetector, Measure> role{};
  std::string_view title{};  ///< The name in figures and tables, if that is not `name`.
  /// The files that it reads, such as weights, relative to the data directory. Their contents are
  /// part of the keys of its results, cached features and saved models.
  std::vector<std::string> data_files{};
  /// Returns the files that it reads because a file of a Path parameter refers to them. They are
  /// part of the same keys. It is called often, so it should cache its result.
  Function<std::vector<std::filesystem::path>(const Settings&)> list_referenced_files{};
};

/// Plain C data that the host checks before any C++ object crosses the library boundary.
struct PluginDescriptor {
  std::uint32_t abi;
  std::uint32_t armadillo_major;
  std::uint32_t matrix_size;
  std::uint32_t string_size;
  Plugin (*describe)();
};

/// Incremented with every change to the layout of the SDK's types.
inline constexpr std::uint32_t kAbi = 11;

constexpr PluginDescriptor descriptor_for(Plugin (*describe)()) {
  return {kAbi, ARMA_VERSION_MAJOR, sizeof(arma::mat), sizeof(std::string), describe};
}

}  // namespace facelab

/// Begins the definition of the function that returns a library's facelab::Plugin.
#define FACELAB_PLUGIN()                                                                     \
  static facelab::Plugin describe_plugin();                                                  \
  extern "C" __attribute__((visibility("default")))                                          \
  const facelab::PluginDescriptor facelab_plugin = facelab::descriptor_for(describe_plugin); \
  static facelab::Plugin describe_plugin()
