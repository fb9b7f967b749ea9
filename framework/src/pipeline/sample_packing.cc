#include "pipeline/sample_packing.h"

namespace facelab {

Batch unpack_samples(const std::vector<std::uint8_t>& bytes, const Format& format, Index count) {
  const Index sample_size = format.features() * (!format.is_image              ? sizeof(double)
                                                 : Samples::fits_bytes(format) ? 1
                                                                               : sizeof(float));
  if (bytes.size() != sample_size * count)
    refuse("the model is damaged: its samples have the wrong size.");
  if (!format.is_image) {
    arma::mat values(format.features(), count, arma::fill::none);
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(values.memptr()));
    return {format, std::move(values)};
  }
  auto samples = std::make_shared<Samples>(format, count);
  Image image = Image::allocate(format);
  for (Index i = 0; i < count; ++i) {
    if (samples->is_bytes()) {
      std::copy_n(&bytes[i * sample_size], sample_size, image.pixels.memptr());
    } else {
      std::copy_n(&bytes[i * sample_size], sample_size,
                  reinterpret_cast<std::uint8_t*>(image.pixels.memptr()));
    }
    samples->set(i, image);
  }
  return Batch(samples);
}

std::vector<std::uint8_t> pack_samples(const Batch& batch) {
  if (!batch.format().is_image) {
    const arma::mat values = batch.matrix();
    return {reinterpret_cast<const std::uint8_t*>(values.begin()),
            reinterpret_cast<const std::uint8_t*>(values.end())};
  }
  std::vector<std::uint8_t> bytes;
  for (Index i = 0; i < batch.size(); ++i) {
    const arma::fmat pixels = batch.image(i).pixels;
    const auto* raw = reinterpret_cast<const std::uint8_t*>(pixels.memptr());
    batch.is_bytes() ? bytes.insert(bytes.end(), pixels.begin(), pixels.end())
                     : bytes.insert(bytes.end(), raw, raw + pixels.n_elem * sizeof(float));
  }
  return bytes;
}

}  // namespace facelab
