#pragma once

// The parameters of the experiment language that the host defines, as opposed to a plugin.

#include "facelab/image.h"
#include "facelab/parameter.h"

namespace facelab::language {

inline constexpr auto kSeed =
    Integer("seed", "The random seed from which all splits and all noise are derived.")
        .by_default(1);

// Parameters of every dataset

inline constexpr auto kWhere =
    Filter("where", "Selects the samples whose attributes match this filter.");
inline constexpr auto kClassBy = Text("class_by", "The attribute to use as the class label.");
inline constexpr auto kClasses =
    Integer("classes", "The number of classes to keep, taken from the start in natural sort order.")
        .at_least(2);
inline constexpr auto kPositiveClass =
    Text(
        "positive_class",
        "For binary classification, the class whose score is thresholded to compute the ROC curve.")
        .derived("the second class in natural sort order");
inline constexpr auto kKeepFeatures =
    Names("keep_features",
          "Table features, by name or number, to keep even if leakage detection flags them as an "
          "identifier, a row number or an encoding of the class label.");
inline constexpr auto kColor = Choice("color", "The channels that noise and pipelines receive.")
                                   .among("gray rgb")
                                   .derived("gray");
inline constexpr auto kWhite =
    Real("white",
         "The pixel value of white, which sets the scale of noise. Values slightly outside the "
         "range from 0 to `white` are clipped.")
        .above(0)
        .at_most(1e7)
        .derived("read from the files");
inline constexpr auto kAlign =
    Text(
        "align",
        "Rotates, scales and crops each image to this size (width x height), so that its landmarks "
        "match the `template`. `none` turns off a card's alignment.")
        .matching("none|[1-9][0-9]{0,4} ?[xX] ?[1-9][0-9]{0,4}", "92x112");
inline constexpr auto kTemplate =
    Choice("template",
           "What `align` matches: the two eyes to `eye_distance` and `eye_height`, or five "
           "landmarks to ArcFace's, by least squares.")
        .among("eyes arcface")
        .derived("eyes");
inline constexpr auto kEyes =
    Path("eyes",
         "The landmarks for `align`: `detect`, or a file with the columns file, left_x, left_y, "
         "right_x "
         "and right_y. For `arcface` it also has the x and y of nose, mouth_left and mouth_right.")
        .among("detect")
        .derived("the attributes with those names");
inline constexpr std::string_view kDefaultDetector = "dlib-eyes";
inline constexpr std::string_view kDefaultArcfaceDetector = "yunet";
inline constexpr auto kDetector = Text("detector", "The detector plugin for `eyes: detect`.")
                                      .derived("dlib-eyes, or yunet for `arcface`");
inline constexpr auto kMultipleFaces =
    Choice("multiple_faces", "Which of several detected faces is aligned.")
        .among("largest central")
        .derived("largest");
inline constexpr auto kNoFace =
    Choice(
        "no_face",
        "Whether a photograph with no face is excluded, or replaced by its largest central crop.")
        .among("skip center-crop")
        .derived("skip");
inline constexpr auto kEyeDistance =
    Real("eye_distance",
         "The distance between the eyes after `align`, as a fraction of the image width.")
        .above(0)
        .below(1)
        .derived("0.4");
inline constexpr auto kEyeHeight = Real("eye_height",
                                        "The distance from the top edge to the eyes after `align`, "
                                        "as a fraction of the image height.")
                                       .above(0)
                                       .below(1)
                                       .derived("0.35");
inline constexpr auto kCrop =
    Text("crop",
         "Crops each image to width x height at the offset +left+top, or at the center if there is "
         "no offset.")
        .matching("[1-9][0-9]{0,4} ?[xX] ?[1-9][0-9]{0,4}(\\+[0-9]{1,5}\\+[0-9]{1,5})?",
                  "64x64 or 64x64+10+20");
inline constexpr auto kResize =
    Text("resize",
         "Resizes each image to width x height by area averaging. The bit depth is preserved.")
        .matching(kSizePattern, "84x96");

inline constexpr auto kCopies = Choice("copies",
                                       "Whether to score a test sample that has an exact duplicate "
                                       "in the training set or the gallery.")
                                    .among("skip keep")
                                    .derived("skip for images, and keep for tables");

/// Returns the parameters that apply only with `align`.
std::vector<Parameter> get_alignment_parameters();

/// Returns `parameters`, which are a reader's, followed by the parameters of every dataset. A
/// reader's parameter overrides a common one with the same name.
std::vector<Parameter> get_dataset_parameters(std::vector<Parameter> parameters);

// Parameters of every noise

inline constexpr auto kApplyTo =
    Choice("apply_to",
           "The samples to corrupt. `train` includes the gallery. Of a pair, the first image "
           "counts as gallery and the second as test.")
        .among("test train both");

// Parameters of every method

inline constexpr auto kTuneOn =
    Choice("tune_on",
           "The validation data for `tune`. With `noisy`, the cell's test noise is applied to the "
           "validation samples, from an independent random stream.")
        .among("clean noisy")
        .derived("clean");
inline constexpr auto kTuneBy =
    Text("tune_by", "The measure that `tune` optimizes on the inner folds.").derived("accuracy");
inline constexpr auto kAugmentCopies =
    Integer("copies", "The number of corrupted copies of each training sample that `augment` adds.")
        .between(0, 100)
        .by_default(1);

// Parameters of `fusion`

inline constexpr auto kFusionRule =
    Choice(
        "rule",
        "`sum` adds the members' standardized scores. `cascade` takes the first member whose best "
        "score is within the range of its correct ones on clean inner folds, and else the last.")
        .among("sum cascade")
        .required();
inline constexpr auto kMembers = Text("members", "The pipelines to fuse.").required();

// Parameters of the report

inline constexpr auto kTitle =
    Text("title", "The title of the report.").derived("the name of the experiment file");
inline constexpr auto kFigures =
    Names("figures", "The figure types to draw.")
        .among(
            "overview ranks by heat-maps curves times cmc roc det open-set confusion spectrum "
            "scatter pictures")
        .derived("all applicable types, in this order, up to a total of 25 figures");
inline constexpr auto kMeasures =
    Names("measures",
          "The performance measures to show in curves and tables: built-in ones, or plugins.")
        .by_default("accuracy");
inline constexpr auto kDetails =
    Choice("details",
           "Whether to draw timings, CMC, ROC and DET curves, confusion matrices and spectra for "
           "the first condition of each dataset, or for all conditions.")
        .among("first all")
        .by_default("first");
inline constexpr auto kAlpha =
    Real("alpha", "The significance level of the paired tests.").above(0).below(1).by_default(0.05);
inline constexpr auto kTargetFmr =
    Real("target_fmr",
         "For `fmr` and `fnmr` under the protocol `pairs`: the false match rate that the threshold "
         "is set to on clean pairs of other folds.")
        .above(0)
        .below(1)
        .derived("the most accurate threshold");
inline constexpr auto kReference = Text("reference",
                                        "The baseline pipeline. Every other pipeline is tested "
                                        "against it, and no other pairs are tested.")
                                       .derived("all pairs are tested");
inline constexpr auto kRows =
    Names("rows",
          "The factors that form the rows of the overview table: `dataset`, `protocol`, "
          "`noise`, `method`, `noise_level` or a swept parameter.")
        .derived("method");
inline constexpr auto kColumns =
    Names("columns", "The factors that form the columns of the overview table, outermost first.")
        .derived("datasets, subdivided by training set size or noise");
inline constexpr auto kPanels = Names("panels",
                                      "The factors that vary between the panels of the overview "
                                      "figure. The last one varies horizontally.")
                                    .derived("noise, dataset");
inline constexpr auto kX = Text("x", "The factor on the x axis of the overview figure.")
                               .derived("the noise level, or else a swept numeric parameter");
inline constexpr auto kOverviewFilter =
    Filter("where", "Selects the cells that the overview shows, as in `{train_per_class: 5}`.")
        .derived("as many cells as fit");
inline constexpr auto kOrder = Names("order", "Names or values to list first, in this order.")
                                   .derived("the order in the experiment file");
inline constexpr auto kBy =
    Names("by", "Attributes, or `class`, by whose values the measures are broken down.");
inline constexpr auto kBestOver =
    Text("best_over",
         "A swept pipeline parameter. Tables and curves show the best mean over its values.");
inline constexpr auto kWorstOver =
    Text("worst_over",
         "A swept noise parameter. Adds the accuracy that counts a probe as correct only if it is "
         "correct at every value.");
inline constexpr auto kOverviewWidth =
    Choice("width", "The width of the overview figure.")
        .among("column page")
        .derived("page if there are several panels per row, otherwise column");
inline constexpr auto kColumnWidth =
    Real("column_width", "The width of one text column of the paper, in millimeters.")
        .between(50, 300)
        .by_default(84);
inline constexpr auto kPageWidth =
    Real("page_width", "The full text width of the paper, in millimeters.")
        .between(100, 400)
        .by_default(170);
inline constexpr auto kFontSize =
    Real("font_size", "The font size in figures, in points.").between(6, 14).by_default(9);
inline constexpr auto kErrorsAt =
    Names("errors_at", "The noise levels, or `clean`, at which the worst errors are pictured.")
        .derived("the hardest level of each of the first four noises");
inline constexpr auto kLabel =
    Text("label", "The run's part of each LaTeX label: `main` gives `tab:main:overview`.")
        .matching("[A-Za-z0-9-]+", "main")
        .derived("the title, then the name of the output directory if that differs");
inline constexpr auto kTunedValues =
    Choice(
        "tuned_values",
        "Whether the values that `tune` selected have a table of their own, or follow each result.")
        .among("table cells")
        .derived("table");
inline constexpr auto kExport = Names("export", "Additional output files to write.")
                                    .among("predictions splits bases features scores");

std::vector<Parameter> get_report_parameters();

}  // namespace facelab::language
