// Exact searches that skip most samples of large classes.
//
// They compare reduced distances: values that increase with the distance and cost less, such as the
// squared Euclidean distance.

#pragma once

#include <facelab/plugin.h>

#include <queue>

namespace neighbors {

using namespace facelab;

/// How close two reduced distances of a probe must be for rounding to reverse their order.
struct Tolerance {
  double relative;
  double absolute;

  /// The largest value that may tie with `value`.
  double get_upper_bound(double value) const { return value + (relative * value + absolute); }
};

/// Collects the samples that can be among a probe's `k` nearest: those with the k smallest reduced
/// distances, and those that tie with the k-th.
class CandidateList {
 public:
  struct Item {
    Index row;
    double value;
  };

  CandidateList(Index neighbor_count, Tolerance tie_tolerance)
      : k(neighbor_count), tolerance(tie_tolerance) {}

  /// Only values below this can still enter the list.
  double bound() const { return bound_; }

  void offer(Index row, double value) {
    if (!(value < bound_)) return;
    items_.push_back({row, value});
    if (smallest_.size() == k) {
      if (value >= smallest_.top()) return;
      smallest_.pop();
    }
    smallest_.push(value);
    if (smallest_.size() == k)
      bound_ = std::nextafter(tolerance.get_upper_bound(smallest_.top()), arma::datum::inf);
  }

  /// Moves the items out, by ascending value.
  std::vector<Item> take_sorted() {
    std::erase_if(items_, [this](const Item& item) { return item.value >= bound_; });
    std::ranges::sort(items_, {}, &Item::value);
    return std::move(items_);
  }

  Index k;
  Tolerance tolerance;

 private:
  std::priority_queue<double> smallest_;
  std::vector<Item> items_;
  double bound_ = arma::datum::inf;
};

/// An index of samples that are sorted by class: class c has the columns from `starts[c]` up to
/// `starts[c + 1]`, and a sample's row is its column index.
class SearchIndex {
 public:
  virtual ~SearchIndex() = default;

  /// Returns the reduced distance from each probe to each class's nearest sample: class_count ×
  /// probe_count. `lists` is empty or has a list for each probe, which is then offered at least the
  /// samples that belong in it.
  virtual arma::mat scan(const arma::mat& probes, std::span<CandidateList> lists) const = 0;
};

/// Whether classes of this mean size are so large, for their dimension, that trees are fastest.
bool suits_trees(double class_size, double dimensions, bool is_manhattan);

/// A search tree for each class, for squared Euclidean or for Manhattan distances.
std::unique_ptr<SearchIndex> make_trees(const arma::mat& samples, const arma::uvec& starts,
                                        bool is_manhattan);

/// For squared Euclidean distances. Excludes most samples in single precision, with a bound on the
/// rounding error, and measures the rest in double. The result refers to both arguments.
std::unique_ptr<SearchIndex> make_prefilter(const arma::mat& samples, const arma::uvec& starts);

}  // namespace neighbors
