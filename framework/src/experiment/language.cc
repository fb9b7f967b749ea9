#include "experiment/language.h"

namespace facelab::language {

std::vector<Parameter> get_alignment_parameters() {
  return {kTemplate, kEyes, kDetector, kMultipleFaces, kNoFace, kEyeDistance, kEyeHeight};
}

std::vector<Parameter> get_dataset_parameters(std::vector<Parameter> parameters) {
  std::vector<Parameter> common_parameters = {kWhere,        kClassBy, kClasses, kPositiveClass,
                                              kKeepFeatures, kColor,   kWhite,   kAlign};
  common_parameters.append_range(get_alignment_parameters());
  common_parameters.insert(common_parameters.end(), {kCrop, kResize, kCopies});
  for (const Parameter& common : common_parameters) {
    if (!std::ranges::contains(parameters, common.name, &Parameter::name))
      parameters.push_back(common);
  }
  return parameters;
}

std::vector<Parameter> get_report_parameters() {
  return {kTitle,     kFigures,  kMeasures,       kDetails,   kAlpha,         kTargetFmr,
          kReference, kBy,       kBestOver,       kWorstOver, kRows,          kColumns,
          kPanels,    kX,        kOverviewFilter, kOrder,     kOverviewWidth, kColumnWidth,
          kPageWidth, kFontSize, kErrorsAt,       kLabel,     kTunedValues,   kExport};
}

}  // namespace facelab::language
