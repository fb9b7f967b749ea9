#include <sqlite3.h>

#include <nlohmann/json.hpp>
#include <set>

#include "common/domain/manifest.h"
#include "common/domain/saved_model.h"
#include "common/store/encoding.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

/// Decodes and encodes `bytes`, and checks that every stored value survives under its own key.
template <class Stored>
void check_round_trip(std::string_view bytes) {
  const auto stored = nlohmann::json::from_cbor(bytes).flatten();
  const auto rewritten = nlohmann::json::from_cbor(encode(decode<Stored>(bytes))).flatten();
  for (const auto& [pointer, value] : stored.items()) {
    CAPTURE(pointer);
    if (!value.is_null()) CHECK(rewritten.value(pointer, nlohmann::json()) == value);
  }
  if constexpr (std::is_same_v<Stored, Record>) {
    // Any array survives a round trip, so check that its key is one that the code reads.
    using namespace record_arrays;
    const std::set keys = {kPredictedClasses.key,
                           kPredictedScores.key,
                           kRanks.key,
                           kMissedScores.key,
                           kUnenrolledPredictedClasses.key,
                           kUnenrolledScores.key,
                           kMargins.key,
                           kMarginClasses.key,
                           kUnconvergedProbes.key,
                           kSpectrum.key,
                           kSelectedFeatures.key};
    const auto record = decode<Record>(bytes);
    for (const NamedArrays::Entry& array : record.arrays.entries()) {
      CAPTURE(array.key);
      CHECK(keys.contains(array.key));
    }
  }
}

TEST_CASE("A record's arrays are stored without being declared to the store") {
  constexpr ArrayName<float> kUndeclared{"undeclared"};
  const std::vector<float> values = {1.5F, -2, 3};
  Record record{.fit = {.dimensions = 7}, .timings = {.test_seconds = 2}};
  record.arrays.set(kUndeclared, std::array{9.0F});
  record.arrays.set(kUndeclared, values);
  record.arrays.set(record_arrays::kRanks, {});
  const auto decoded = decode<Record>(encode(record));
  CHECK(std::ranges::equal(decoded.arrays.get(kUndeclared), values));
  CHECK(decoded.arrays.get(record_arrays::kRanks).empty());
  CHECK(decoded.arrays.entries().size() == 1);
  CHECK(decoded.fit.dimensions == 7);
  CHECK(decoded.timings.test_seconds == 2);
}

TEST_CASE("False accept counts survive a round trip below and above 32 bits") {
  const std::uint64_t count = GENERATE(7ULL, 40'000'000'000ULL);
  const Record record{.verification = {{0, count - 1}, count}};
  const VerificationCounts decoded = decode<Record>(encode(record)).verification;
  CHECK(decoded.false_accepts == record.verification.false_accepts);
  CHECK(decoded.impostor_count == count);
}

TEST_CASE("Every field that release 0.2.0 stored is read") {
  std::size_t file_count = 0;
  for (const auto& file :
       fs::recursive_directory_iterator(FACELAB_SOURCE_DIR "/tests/released/0.2.0")) {
    CAPTURE(file.path());
    if (file.path().extension() == ".model") {
      ++file_count;
      const std::string bytes = read_file(file.path());
      check_round_trip<SavedModel>(std::string_view(bytes).substr(bytes.find('\n') + 1));
    }
    if (file.path().extension() != ".sqlite") continue;
    ++file_count;
    sqlite3* database = nullptr;
    REQUIRE(sqlite3_open_v2(file.path().c_str(), &database, SQLITE_OPEN_READONLY, nullptr) ==
            SQLITE_OK);
    sqlite3_stmt* query = nullptr;
    REQUIRE(sqlite3_prepare_v2(database,
                               "SELECT body FROM records UNION ALL SELECT manifest FROM runs", -1,
                               &query, nullptr) == SQLITE_OK);
    while (sqlite3_step(query) == SQLITE_ROW) {
      const auto* data = static_cast<const char*>(sqlite3_column_blob(query, 0));
      const std::string_view bytes(data, sqlite3_column_bytes(query, 0));
      const nlohmann::json stored = nlohmann::json::from_cbor(bytes);
      (stored.contains("trials")   ? check_round_trip<Manifest>
       : stored.contains("status") ? check_round_trip<Record>
                                   : check_round_trip<Artifacts>)(bytes);
    }
    sqlite3_finalize(query);
    sqlite3_close(database);
  }
  CHECK(file_count == 10);
}

TEST_CASE("The channel count of a SavedModel survives a round trip") {
  SavedModel model;
  model.format = {8, 6, true, 255, true, false, 3};
  const Format decoded = decode<SavedModel>(encode(model)).format;
  CHECK(decoded.channels == 3);
  CHECK(decoded.features() == 144);
}

}  // namespace
}  // namespace facelab::test
