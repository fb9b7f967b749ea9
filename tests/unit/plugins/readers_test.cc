#include <boost/algorithm/string/replace.hpp>

#include "data/dataset.h"
#include "support/bundled_plugins.h"
#include "support/datasets.h"
#include "support/fuzzing.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

void check_reader_mutations(const std::string& reader, const std::string& parameters,
                            const std::vector<std::string>& seeds,
                            const std::map<std::string, std::string>& other_files = {}) {
  const Workspace workspace;
  for (const auto& [name, bytes] : other_files) workspace.write(name, bytes);
  PluginSpec source = make_spec(Kind::kReader, reader, "path: input" + parameters);
  source.settings.base_directory = workspace.path();
  check_mutations(seeds, [&](const std::string& bytes) {
    workspace.write("input", bytes);
    const Collection collection = source.role<Reader>().read(source.settings);
    if (collection.image && !collection.samples.empty())
      collection.image(collection.samples.size() - 1);
    REQUIRE((collection.image || collection.features.n_cols == collection.samples.size()));
  });
}

TEST_CASE("Corrupted tables and lists load or raise InputError", "[fuzz]") {
  check_reader_mutations(
      "table", "",
      {"Title\n\na,b,class\n1.5,2,\"x y\"\n3,4,z\n", "id;a;class\r\n1;2,5;x\r\n2;1.000,5;y\r\n",
       "a b class\n1 1 2 x\n2 3 4 y\n"});
  check_reader_mutations("table", ", class_column: 2", {"1,2,3\n4,5,6\n"});
  check_reader_mutations("list", "",
                         {"a.pgm;1\nb.pgm;2\n", "file,class,day\na.pgm,1,x\nb.pgm,2,y\n"},
                         {{"a.pgm", "P2 1 1 9 1"}, {"b.pgm", "P2 1 1 9 2"}});
}

TEST_CASE("Corrupted ARFF, LIBSVM, IDX and label files load or raise InputError", "[fuzz]") {
  using namespace std::string_literals;
  check_reader_mutations(
      "arff", "",
      {"@relation r\n@attribute 'a b' real\n@attribute s string\n@attribute class {x,'y z'}\n"
       "@data\n1.5,\"t\",x\n{0 2, 2 'y z'} % c\n"});
  check_reader_mutations("libsvm", "", {"+1 1:0.5 3:2 # c\n-1 qid:4 2:1e-3\n"});
  check_reader_mutations(
      "idx", ", labels: y",
      {"\0\0\10\3\0\0\0\2\0\0\0\2\0\0\0\3abcdefghijkl"s, "\0\0\13\2\0\0\0\2\0\0\0\2abcdefgh"s},
      {{"y", "\0\0\10\1\0\0\0\2ab"s}});
  check_reader_mutations("table", ", labels: y",
                         {"id,a,b\np,1,2\nq,3,4\nr,5,7\n", ",p,q,r\na,1,2,9\nb,3,4,1\n"},
                         {{"y", "id,state\nr,x\nq,y\np,x\n"}});
  check_reader_mutations("table", "", {"label,pixels\n0,1 2 3 4 5 6 7 8 9\n1,9 8 7 6 5 4 3 2 1\n"});
}

TEST_CASE("Corrupted NumPy files load or raise InputError", "[fuzz]") {
  check_reader_mutations("npy", ", labels: y.npy",
                         {encode_npy("|u1", "2, 3, 4", std::string(24, 'a')),
                          encode_npy(">f4", "3, 2", std::string(24, 'a'), true)},
                         {{"y.npy", encode_npy("<U1", "2,", std::string("a\0\0\0b\0\0\0", 8))}});
}

TEST_CASE("A table loads identically in every CSV dialect") {
  const Workspace workspace;
  const std::string canonical = "width,height,class\n1.5,20,01\n-2.25,1e3,no\n3,40,1e3\n";
  const auto load_table = [&](const std::string& text, const std::string& parameters = "") {
    workspace.write("t.csv", text);
    return load_dataset_entry(workspace, "table: {path: t.csv" + parameters + "}");
  };
  const Dataset expected = load_table(canonical);
  CHECK(expected.classes == std::vector<std::string>{"01", "1e3", "no"});
  CHECK(relative_error(expected.samples->values(), arma::mat{{1.5, -2.25, 3}, {20, 1000, 40}}) ==
        0);
  const auto replace_text = [&](const char* from, const char* to) {
    return boost::replace_all_copy(canonical, from, to);
  };
  for (const std::string& text :
       {replace_text(",", ";"), replace_text(",", "\t"), replace_text(",", "   "),
        replace_text(",", ", "), replace_text("\n", "\r\n"), replace_text("\n", "\r"),
        replace_text("\n", ",\n\n,,,\n"), replace_text("class", "Class"),
        replace_text("-2.25,1e3", "-2.25,1\u00a0000"), "\ufeff" + canonical,
        "Sizes, in mm\n\n" + canonical, "Sizes of things,,\n" + canonical,
        "sep=;\n" + replace_text(",", ";"),
        boost::replace_all_copy(replace_text(",", ";"), ".", ","),
        boost::replace_all_copy(replace_text(",", " "), ".", ","),
        std::string(
            "\"width\",\"height\",\"class\"\n\"1,5\",20,\"01\"\n\"-2,25\",1.000,no\n3,40,1e3"),
        std::string(",width,height,class\n0,1.5,20,01\n1,-2.25,1e3,no\n2,3,40,1e3"),
        std::string("width height class\n1 1.5 20 01\n2 -2.25 1e3 no\n3 3 40 1e3")}) {
    INFO(text);
    CHECK(load_table(text).fingerprint == expected.fingerprint);
  }
  CHECK(load_table(canonical.substr(canonical.find('\n') + 1), ", class_column: 3").fingerprint ==
        expected.fingerprint);
}

}  // namespace
}  // namespace facelab::test
