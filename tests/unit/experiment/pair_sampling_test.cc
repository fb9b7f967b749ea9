#include <set>

#include "experiment/protocol/pair_sampling.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("sample_pairs draws distinct, balanced pairs, with each class in one fold") {
  const Index pairs_per_fold = GENERATE(2, 20, 1000);
  DatasetMetadata metadata;
  for (const Index size : {7, 1, 6, 2, 1, 5, 4, 8, 3}) {
    metadata.labels =
        arma::join_cols(metadata.labels, metadata.classes.size() * arma::ones<arma::uvec>(size));
    metadata.classes.emplace_back();
  }
  metadata.first_occurrences = make_index_range(0, metadata.size());
  metadata.first_occurrences[1] = 0;
  const Label name;
  const Settings settings;
  const SplitRequest request{metadata, name, settings, Random(1), nullptr, true};
  std::map<Index, const PairList*> fold_by_class;
  const std::vector<PairList> folds =
      sample_pairs(request, 3, pairs_per_fold, Random(pairs_per_fold));
  for (const PairList& pairs : folds) {
    std::set<std::set<Index>> distinct_pairs;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const arma::uvec samples = {pairs.references[i], pairs.probes[i]};
      CHECK(arma::all(samples != 1));
      CHECK(distinct_pairs.insert({samples[0], samples[1]}).first->size() == 2);
      const arma::uvec labels = metadata.labels(samples);
      CHECK((labels[0] == labels[1]) == (pairs.is_genuine[i] == 1));
      for (const Index label : labels)
        CHECK(fold_by_class.emplace(label, &pairs).first->second == &pairs);
    }
    CHECK(distinct_pairs.size() == pairs.size());
    CHECK(std::cmp_equal(2 * std::ranges::count(pairs.is_genuine, 1), pairs.size()));
    CHECK(pairs.size() <= pairs_per_fold);
    CHECK(pairs.size() >= std::min<Index>(pairs_per_fold, 8));
  }
  CHECK(sample_pairs(request, std::nullopt, 2, Random(1)).size() == 4);
  CHECK_THROWS_AS(sample_pairs(request, 5, 2, Random(1)), Declined);
}

}  // namespace
}  // namespace facelab::test
