#include "search.h"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <span>
#include <unordered_map>

namespace neighbors {
namespace {

/// Returns the members of class `label`, without those after the k-th duplicate; or all of them, if
/// the first block has no duplicates. In a table of a few small integers, most samples are
/// duplicates, and all would tie.
arma::uvec drop_excess_duplicates(const TrainingSet& gallery, Index label, Index k) {
  constexpr Index kBlockSize = 256;
  constexpr Index kMaxDimensions = 32;
  const arma::uvec& members = gallery.members(label);
  if (members.n_elem <= kBlockSize || gallery.coordinates() > kMaxDimensions) return members;
  std::unordered_map<std::string, Index> counts;  // By the bytes of the values.
  std::vector<Index> kept;
  for (Index first = 0; first < members.n_elem; first += kBlockSize) {
    const arma::uvec block =
        members.subvec(first, std::min(first + kBlockSize, members.n_elem) - 1);
    const arma::mat samples = gallery.samples_at(block) + 0.0;  // Makes −0 into 0.
    for (Index j = 0; j < block.n_elem; ++j) {
      const std::string bytes(reinterpret_cast<const char*>(samples.colptr(j)),
                              samples.n_rows * sizeof(double));
      if (++counts[bytes] <= k) kept.push_back(block[j]);
    }
    if (counts.size() == kBlockSize && first == 0) return members;
  }
  return kept;
}

/// Each class's votes, plus up to 1/2 by its rank in `similarities`, which breaks tied votes.
arma::mat rank_votes(arma::mat votes, const arma::mat& similarities) {
  const arma::vec bonuses = arma::linspace(0.5, 0, votes.n_rows);
  struct ClassSimilarity {
    double similarity;
    Index label;
  };
  std::vector<ClassSimilarity> order(votes.n_rows);
  for (Index j = 0; j < votes.n_cols; ++j) {
    for (Index label = 0; label < order.size(); ++label)
      order[label] = {similarities.at(label, j), label};
    boost::sort::pdqsort_branchless(
        order.begin(), order.end(), [](ClassSimilarity a, ClassSimilarity b) {
          return a.similarity == b.similarity ? a.label < b.label : a.similarity > b.similarity;
        });
    for (Index rank = 0; rank < order.size(); ++rank)
      votes.at(order[rank].label, j) += bonuses[rank];
  }
  return votes;
}

}  // namespace

void Search::convert_squared_distances(arma::vec& values, bool is_cosine) {
  if (is_cosine) {
    values *= -0.5;
  } else {
    negate_roots({values.memptr(), values.n_elem});
  }
}

arma::uvec Search::sort_rows_by_class(Index k) {
  arma::uvec starts(gallery.classes() + 1);
  order.set_size(gallery.size());
  for (Index label = 0; label < gallery.classes(); ++label) {
    const arma::uvec members = drop_excess_duplicates(gallery, label, k);
    std::ranges::copy(members, order.begin() + starts[label]);
    starts[label + 1] = starts[label] + members.n_elem;
  }
  order.resize(starts.back());
  return starts;
}

std::vector<Index> Search::select_nearest(const arma::vec& probe, CandidateList& list) const {
  std::vector<CandidateList::Item> items = list.take_sorted();
  if (items.size() < list.k) fail("a distance is too large for double precision");
  std::vector<Index> found;
  found.reserve(list.k);
  for (auto first = items.begin(); found.size() < list.k; ++first) {
    // The next neighbor is among those that tie with the smallest remaining value.
    const double bound = list.tolerance.get_upper_bound(first->value);
    const auto end =
        std::find_if(first, items.end(), [&](auto item) { return item.value > bound; });
    if (end - first > 1) {
      arma::uvec rows(end - first);
      std::transform(first, end, rows.begin(), std::mem_fn(&CandidateList::Item::row));
      const Index row = std::ranges::min(refine_ties(rows, probe), {},
                                         [this](Index i) { return get_sample_index(i); });
      const auto winner = std::ranges::find(first, end, row, &CandidateList::Item::row);
      std::rotate(first, winner, winner + 1);
    }
    found.push_back(get_sample_index(first->row));
  }
  return found;
}

arma::mat Search::scan_values(const arma::mat& values, std::span<CandidateList> lists) const {
  for (Index j = 0; j < lists.size(); ++j) {
    for (Index i = 0; i < values.n_rows; ++i) lists[j].offer(i, values.at(i, j));
  }
  const Index* labels = gallery.labels().memptr();
  arma::mat minima(gallery.classes(), values.n_cols, arma::fill::value(arma::datum::inf));
  for (Index j = 0; j < values.n_cols; ++j) {
    const double* column = values.colptr(j);
    double* by_class = minima.colptr(j);
    for (Index i = 0; i < values.n_rows; ++i) {
      if (column[i] < by_class[labels[i]]) by_class[labels[i]] = column[i];
    }
  }
  return minima;
}

void Search::finish_probe(const Queries& queries, Index j, CandidateList* list,
                          Neighbors& found) const {
  const arma::vec probe = queries.matrix.unsafe_col(j);
  std::vector<Index> nearest =
      list != nullptr ? select_nearest(probe, *list) : std::vector<Index>();
  for (const Index sample : nearest) ++found.votes.at(gallery.labels()[sample], j);

  arma::vec column = found.similarities.unsafe_col(j);
  const std::span<const double> minima(column.memptr(), column.n_elem);
  const Tolerance tolerance = get_tolerance(queries, j);
  const Index tie_count = count_at_most(minima, tolerance.get_upper_bound(find_minimum(minima)));
  convert_to_similarities(column);
  if (tie_count < 2) return;

  // If several classes tie for the minimum, the nearest sample decides.
  if (nearest.empty()) {
    CandidateList tied(1, tolerance);
    const arma::rowvec& norms = queries.squared_norms;
    scan_fastest({probe, norms.empty() ? norms : arma::rowvec{norms[j]}}, {&tied, 1});
    nearest = select_nearest(probe, tied);
  }
  column[gallery.labels()[nearest[0]]] = std::nextafter(column.max(), arma::datum::inf);
}

Search::Neighbors Search::find_neighbors(const Queries& queries, Index k) const {
  constexpr Index kValuesPerTask = 1 << 18;
  std::vector<CandidateList> lists;
  for (Index j = 0; k > 1 && j < queries.matrix.n_cols; ++j)
    lists.emplace_back(k, get_tolerance(queries, j));
  Neighbors found{scan_fastest(queries, lists), arma::mat(gallery.classes(), lists.size())};
  parallel_for_blocks(queries.matrix.n_cols, 1 + kValuesPerTask / gallery.classes(),
                      [&](Index first, Index count) {
                        for (Index j = first; j < first + count; ++j)
                          finish_probe(queries, j, k > 1 ? &lists[j] : nullptr, found);
                      });
  return found;
}

Scores Search::score(const ProbeBatch& probes, Index k) const {
  const QueryLoader load_queries = make_loader(probes);
  if (k == 1 && probes.size() <= get_block_size())
    return {find_neighbors(load_queries(0, probes.size()), k).similarities};
  Scores scores{allocate_matrix(gallery.classes(), probes.size())};
  if (k > 1) scores.verification = allocate_matrix(gallery.classes(), probes.size());
  parallel_for_blocks(probes.size(), get_block_size(), [&](Index first, Index count) {
    const auto [similarities, votes] = find_neighbors(load_queries(first, count), k);
    const arma::span columns(first, first + count - 1);
    (k > 1 ? scores.verification : scores.identification).cols(columns) = similarities;
    if (k > 1) scores.identification.cols(columns) = rank_votes(votes, similarities);
  });
  return scores;
}

}  // namespace neighbors
