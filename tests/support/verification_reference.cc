#include "support/verification_reference.h"

namespace facelab::test {

arma::vec compute_reference_measures(const arma::vec& genuine, const arma::vec& impostor) {
  arma::vec values = {1, 0, 0, 0};
  const auto compute_rate = [](const arma::uvec& mask) {
    return static_cast<double>(arma::accu(mask)) / static_cast<double>(mask.n_elem);
  };
  for (const double threshold : arma::vec(arma::unique(arma::join_cols(genuine, impostor)))) {
    const double false_accepts = compute_rate(impostor >= threshold);
    values[0] = std::min(values[0], std::max(false_accepts, compute_rate(genuine < threshold)));
    for (const auto& [i, max_rate] : {std::pair(1, 0.1), {2, 0.01}, {3, 0.001}}) {
      if (false_accepts <= max_rate)
        values[i] = std::max(values[i], compute_rate(genuine >= threshold));
      if (max_rate * static_cast<double>(impostor.n_elem) < 1) values[i] = arma::datum::nan;
    }
  }
  return values;
}

}  // namespace facelab::test
