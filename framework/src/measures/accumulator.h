#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <typeindex>

#include "measures/repeat.h"

namespace facelab {

/// Reduces the splits of one repeat to the statistics from which measures are computed.
class Accumulator {
 public:
  explicit Accumulator(const DatasetInfo& dataset, Repeat::Extent extent = Repeat::Extent::kWhole)
      : dataset_(&dataset), extent_(extent) {}
  virtual ~Accumulator() = default;

  /// Called once for each split, in order. `result` has Status::kOk and outlives finalize().
  virtual void add(const SplitResult& result) = 0;
  /// Called once, after the last split.
  virtual void finalize() {}

  const DatasetInfo& dataset() const { return *dataset_; }
  Repeat::Extent extent() const { return extent_; }

 protected:
  Accumulator(Accumulator&&) = default;
  Accumulator& operator=(Accumulator&&) = default;

 private:
  const DatasetInfo* dataset_;
  Repeat::Extent extent_;
};

/// Returns a finalized accumulator of all splits of `repeat`, which must have Status::kOk.
template <std::derived_from<Accumulator> Type>
Type accumulate_splits(const Repeat& repeat, const DatasetInfo& dataset) {
  Type accumulator(dataset, repeat.extent);
  for (const SplitResult& result : repeat.folds) accumulator.add(result);
  accumulator.finalize();
  return accumulator;
}

/// The accumulators of one repeat. Each type is run on first use, and shared by all measures.
class AccumulatorCache {
 public:
  AccumulatorCache(const Repeat& repeat, const DatasetInfo& dataset)
      : repeat_(repeat), dataset_(dataset) {}

  const Repeat& repeat() const { return repeat_; }

  template <std::derived_from<Accumulator> Type>
  const Type& get() {
    std::unique_ptr<Accumulator>& accumulator = accumulators_[typeid(Type)];
    if (!accumulator)
      accumulator = std::make_unique<Type>(accumulate_splits<Type>(repeat_, dataset_));
    return static_cast<const Type&>(*accumulator);
  }

 private:
  const Repeat& repeat_;
  const DatasetInfo& dataset_;
  std::map<std::type_index, std::unique_ptr<Accumulator>> accumulators_;
};

}  // namespace facelab
