// Each stage of the workload orl-noise on one thread, with a measured lower bound.
// Usage: facelab_stages orl-noise.yaml STORE, where STORE is from a run of that file.

#include <fcntl.h>
#include <unistd.h>

#include "common/store/encoding.h"
#include "common/support/atomic_file.h"
#include "data/samples/byte_products.h"
#include "execution/job_data.h"
#include "facelab/files.h"
#include "facelab/parallel.h"
#include "facelab/span.h"
#include "pipeline/evaluation/score_accumulator.h"
#include "pipeline/fixed_steps.h"
#include "report/analysis/results.h"

namespace facelab {
namespace {

using Action = std::function<void()>;

double measure_milliseconds(const Action& action) {
  arma::vec times(15);
  times.imbue([&] {
    arma::wall_clock clock;
    clock.tic();
    action();
    return 1000 * clock.toc();
  });
  return arma::median(times);
}

void print_row(std::string_view stage, const Action& work, std::string_view limit,
               const Action& baseline) {
  fmt::print("| {} | {:.2f} ms | {:.2f} ms | {} |\n", stage, measure_milliseconds(work),
             measure_milliseconds(baseline), limit);
}

void time_loading(const Plan& plan) {
  const DatasetSource& source = plan.experiment().sources[0];
  print_row(
      "loading 400 images", [&] { load_dataset(source, 1e9); }, "listing and reading the files",
      [&] {
        const FileTree tree(source.settings[Path("path", "")]);
        for (const std::string& name : tree.names()) tree.read(name);
      });
}

void time_noise(const Plan& plan, const JobData& data) {
  const arma::uvec all = arma::join_cols(data.train(), data.test());
  for (const std::uint32_t noise : {5, 10}) {
    print_row(
        plan.manifest().noises[noise].label.name + " on 400",
        [&] { data.get_corrupted(all, noise, Side::kTest); }, "bytes to floats and back",
        [&] { map_images(Batch(data.dataset().samples), [](Image&, Index) {}); });
  }
}

void time_algebra(const Plan& plan, const JobData& data) {
  const Batch train = data.get_preprocessed(data.train(), 0, Side::kTrain);
  const Batch test = data.get_preprocessed(data.test(), 0, Side::kTest);
  const Samples& samples = *data.dataset().samples;
  print_row(
      "Gram matrix, 240 × 240 / 2 + 240 × 160",
      [&] { train.compute_gram(train), train.compute_gram(test); },
      "the kernel on one strip, in the first-level cache",
      [&] {
        const ByteKernel& kernel = select_byte_kernel();
        std::array<const std::uint8_t*, ByteKernel::kMaxRowCount> rows{};
        rows.fill(samples.bytes(0));
        std::vector<ByteKernel::Sums> sums(kernel.width);
        const Index strips =
            train.size() * (train.size() / 2 + test.size()) / (rows.size() * kernel.width);
        for (Index i = 0; i < strips * samples.stride() / kernel.depth; ++i) {
          std::ranges::fill(sums, ByteKernel::Sums{});
          kernel.multiply(
              {rows.data(), rows.size(), rows.data(), kernel.width, 0, kernel.depth, sums.data()});
        }
      });
  const arma::mat gram = train.compute_gram(train);
  print_row(
      "span coordinates of 240", [&] { Span(gram).compute_training_coordinates(); },
      "its eigenproblem", [&] { eigen(gram); });

  const std::unique_ptr<Fitter> fitter = data.make_fitter();
  const FittedPipeline fitted =
      fitter->fit(Candidate::from_pipeline(plan.experiment().pipelines[0]));
  const arma::mat features = Probes(test).get_features(fitted);
  print_row(
      "scoring 160 probes for Eigenfaces, with ranks and ROC",
      [&] {
        Record record;
        ScoreAccumulator accumulator;
        accumulator.add(fitted.classes, fitted.score_features(features, true),
                        data.dataset().labels(data.test()));
        accumulator.finish(record, fitted.scorer.gives_distances);
      },
      "its one matrix product", [&] { inner_products(fitted.gallery->samples(), features); });
}

void time_store(const std::filesystem::path& file) {
  const Store source(file, Store::Access::kRead);
  const Results results(source, find_manifest(source));
  std::vector<Record> records;
  results.for_each_cell([&](Cell /*cell*/, const std::vector<Repeat>& repeats) {
    for (const Repeat& repeat : repeats) records.push_back(repeat.folds[0].record);
  });
  const std::string bytes = read_file(file);
  print_row(
      fmt::format("storing {} records, and reading them back", records.size()),
      [&] {
        const TemporaryDirectory scratch;
        Store store(scratch.path() / "store", Store::Access::kWrite);
        store.put(results.manifest());
        for (std::size_t i = 0; i < records.size(); ++i)
          store.put(Key().with(i), false, encode(records[i]));
        store.commit();
        store.begin_transaction();
        for (std::size_t i = 0; i < records.size(); ++i) store.find_record(Key().with(i));
      },
      "writing the file's bytes, with one `fsync`",
      [&] {
        const TemporaryDirectory scratch;
        write_file(scratch.path() / "store", bytes);
        const int descriptor = open((scratch.path() / "store").c_str(), O_RDONLY);
        fsync(descriptor);
        close(descriptor);
      });
}

}  // namespace
}  // namespace facelab

int main(int /*argc*/, char** argv) {
  using namespace facelab;
  set_thread_count(1);
  Registry registry;
  const Plan plan(read_experiment(argv[1], registry, DataDirectory(std::nullopt)), 1e10);
  const TrainingJob& job = plan.schedule().jobs()[0];
  const JobData data(plan, job, plan.get_pipeline(job),
                     CleanSamples(plan, job, plan.get_pipeline(job)));
  time_loading(plan);
  time_noise(plan, data);
  time_algebra(plan, data);
  time_store(argv[2]);
}
