#include "pipeline/corruption.h"

#include "data/call_plugin.h"
#include "experiment/language.h"
#include "facelab/parallel.h"
#include "pipeline/fixed_steps.h"

namespace facelab {

Corruption::Corruption(const Chain& noise, Side side) {
  for (Index position = 0; position < noise.size(); ++position) {
    const PluginSpec& step = *noise[position];
    if (!step.settings.is(language::kApplyTo, side == Side::kTrain ? "test" : "train") &&
        !step.role<Noise>().harmless(step.settings)) {
      steps_.push_back({noise[position], position});
    }
  }
}

Random Corruption::Step::make_stream(const Random& random, Index sample_index) const {
  return random.branch("noise").branch(spec->type).branch(position).branch(sample_index);
}

bool Corruption::changes_values() const {
  return std::ranges::any_of(steps_,
                             [](const Step& step) { return step.role().corrupt != nullptr; });
}

Key Corruption::key() const {
  Key key;
  for (const Step& step : steps_) key = key.with(step.spec->compute_key(), step.position);
  return key;
}

Key Corruption::compute_output_key() const {
  Key key;
  for (const Step& step : steps_) {
    if (step.role().corrupt == nullptr) continue;
    PluginSpec spec = *step.spec;
    spec.settings = spec.settings.with(language::kApplyTo.name, "both");
    key = key.with(spec.compute_key(), step.position);
  }
  return key;
}

void Corruption::Step::corrupt_image(Image& image, const Random& stream) const {
  filter_channels(*spec, image, [&](Image& channel) {
    Random random = stream;
    role().corrupt(channel, spec->settings, random);
  });
}

void Corruption::Step::corrupt_bytes(std::span<std::uint8_t> pixels, Index channel_count,
                                     const Random& stream) const {
  const Index size = pixels.size() / channel_count;
  for (Index channel = 0; channel < channel_count; ++channel) {
    Random random = stream;
    call_plugin(*spec, [&] {
      role().corrupt_bytes(pixels.subspan(channel * size, size), spec->settings, random);
    });
  }
}

Batch Corruption::Step::corrupt_rows(const Batch& table, const arma::uvec& sample_indices,
                                     const Random& random,
                                     const arma::vec& standard_deviations) const {
  if (role().corrupt == nullptr) return table;
  if (role().corrupt_row == nullptr) {
    return map_images(table, [&](Image& row, Index i) {
      corrupt_image(row, make_stream(random, sample_indices[i]));
    });
  }
  arma::mat values = table.matrix();
  parallel_for(values.n_cols, [&](Index i) {
    arma::vec row = values.col(i);
    Random stream = make_stream(random, sample_indices[i]);
    call_plugin(*spec, [&] {
      role().corrupt_row(row, standard_deviations, spec->settings, stream);
      check_output(row, values.n_rows, 1, "features");
    });
    values.col(i) = row;
  });
  return {table.format(), std::move(values)};
}

Batch Corruption::apply(const Batch& batch, const arma::uvec& sample_indices, const Random& random,
                        const arma::vec& standard_deviations) const {
  if (!changes_values()) return batch;
  const Stopwatch untimed;  // Noise counts in no method's time.
  if (!batch.format().is_image) {
    Batch table = batch;
    for (const Step& step : steps_)
      table = step.corrupt_rows(table, sample_indices, random, standard_deviations);
    return table;
  }
  const auto accepts_bytes = [](const Step& step) { return step.role().corrupt_bytes != nullptr; };
  if (batch.is_plain_bytes() && std::ranges::all_of(steps_, accepts_bytes)) {
    return batch.map_bytes([&](std::span<std::uint8_t> pixels, Index position) {
      for (const Step& step : steps_)
        step.corrupt_bytes(pixels, batch.format().channels,
                           step.make_stream(random, sample_indices[position]));
    });
  }
  return map_images(batch, [&](Image& image, Index position) {
    bool needs_rounding = false;
    for (const Step& step : steps_) {
      if (step.role().corrupt == nullptr) continue;
      if (std::exchange(needs_rounding, true)) image.quantize();
      step.corrupt_image(image, step.make_stream(random, sample_indices[position]));
    }
  });
}

Index Corruption::relabel(Index label, Index class_count, const Random& random,
                          Index sample_index) const {
  for (const Step& step : steps_) {
    const PluginSpec& spec = *step.spec;
    if (spec.role<Noise>().relabel == nullptr) continue;
    Random stream = step.make_stream(random, sample_index);
    call_plugin(spec, [&] {
      label = spec.role<Noise>().relabel(label, class_count, spec.settings, stream);
      if (label >= class_count)
        fail("returned label {}, but there are {} classes", label, class_count);
    });
  }
  return label;
}

}  // namespace facelab
