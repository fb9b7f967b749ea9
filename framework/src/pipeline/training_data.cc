#include "pipeline/training_data.h"

#include "data/samples/underflow.h"

namespace facelab {

LabelEncoder::LabelEncoder(const arma::uvec& sample_classes,
                           std::span<const std::string> class_names) {
  arma::uvec is_present(sample_classes.max() + 1);
  is_present(sample_classes).ones();
  classes = arma::find(is_present);
  if (classes.n_elem < 2) decline("the training samples are all of one class");
  const arma::uvec label_by_class = arma::cumsum(is_present) - is_present;
  labels = label_by_class(sample_classes);
  if (class_names.empty()) return;
  names.reserve(classes.n_elem);
  for (const Index index : classes) names.push_back(class_names[index]);
}

std::function<Batch()> TrainingData::make_batch_cache() const {
  return [batch = samples_.batch, cache = std::make_shared<Lazy<Batch>>()] {
    if (!has_gram_span(batch.size(), batch.format())) return batch;
    return cache->get([&] { return batch.with_gram_cache(); });
  };
}

const std::shared_ptr<const Coordinates>& TrainingData::get_coordinates(CoordinateKind kind) const {
  return coordinates_.at(std::to_underlying(kind)).get([&] {
    check_underflow(samples_.batch);
    LabelEncoder encoder(samples_.classes, samples_.class_names);
    return std::make_shared<const Coordinates>(kind, samples_.batch, get_cached_batch_,
                                               std::move(encoder.labels), std::move(encoder.names));
  });
}

}  // namespace facelab
