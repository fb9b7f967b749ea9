#include <matio.h>

#include <boost/algorithm/string/replace.hpp>

#include "data/dataset.h"
#include "support/datasets.h"
#include "support/fuzzing.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

std::string get_dataset_error(const Workspace& workspace, const std::string& dataset) {
  return workspace.run_expecting_rejection("methods: none\ndatasets: [" + dataset + "]",
                                           {"--data-dir", "."});
}

TEST_CASE("Corrupted PNM and TIFF files load or raise InputError", "[fuzz]") {
  const Workspace workspace;
  workspace.write("a.pgm", encode_pgm(make_patterned_image(3, 2)));
  check_mutations({workspace.read("a.pgm"),
                   workspace.run_tool({"gm", "convert", "a.pgm", "-type", "TrueColor", "tiff:-"}),
                   "P2 #c\n2 2 156 1 2 3 156", "P6 1 1 65535\nabcdef"},
                  [](const std::string& bytes) {
                    const Image image = decode_image(bytes);
                    REQUIRE(image.pixels.max() <= image.white);
                  });
}

TEST_CASE("Other image formats are detected by content, and corrupted files are rejected") {
  const Workspace workspace;
  const Image gray = make_smooth_image(1, 64, 48);
  workspace.write("a.pgm", encode_pgm(gray));
  for (const char* format : {"png", "png8", "png24", "png32", "gif", "bmp", "tiff", "jpeg"}) {
    INFO(format);
    workspace.run_tool(
        {"gm", "convert", "a.pgm", "-quality", "100", fmt::format("{}:converted", format)});
    const std::string bytes = workspace.read("converted");
    CHECK(arma::abs(decode_image(bytes).pixels - gray.pixels).max() <=
          (format == std::string("jpeg") ? 2 : 0));
    CHECK_THROWS_AS(decode_image(bytes.substr(0, bytes.size() * 2 / 3)), InputError);
  }
  std::string rotated = workspace.read("converted");
  rotated.insert(
      2, std::string("\xff\xe1\0\x22"
                     "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
                     36));
  CHECK(arma::abs(decode_image(rotated).pixels - arma::flipud(gray.pixels.t())).max() <= 2);

  const std::string floats("II*\0\x08\0\0\0\x01\0\x53\x01\x03\0\x01\0\0\0\x03\0\0\0",
                           22);  // SampleFormat 3.
  workspace.write("floats/a/1.tif", floats);
  workspace.write("floats/b/1.tif", floats);
  CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: floats}"), "not unsigned integers");

  workspace.write("16-bit.pgm", "P2 2 1 65535 258 65001\n");
  workspace.run_tool({"gm", "convert", "16-bit.pgm", "-depth", "16", "16-bit.png"});
  CHECK(has_pixels(decode_image(workspace.read("16-bit.png")), arma::fvec{258, 65001}));
}

TEST_CASE("The folder reader ignores non-image files and a wrapper directory, and reads archives") {
  const Workspace workspace;
  const Key expected = write_two_classes(workspace);
  for (const char* name :
       {"README", "b/Thumbs.db", ".DS_Store", "__MACOSX/b/._2.pgm", "b/log.txt"}) {
    workspace.write(std::string("faces/") + name, "not an image");
  }
  fs::create_directory(workspace.path("outer"));
  fs::rename(workspace.path("faces"), workspace.path("outer/faces"));
  workspace.run_tool(
      {"env", "LC_ALL=C.UTF-8", "cmake", "-E", "tar", "cf", "a.zip", "--format=zip", "outer"});
  workspace.run_tool({"tar", "czf", "a.tar.gz", "./outer"});
  for (const char* path : {"outer", "a.zip", "a.tar.gz"}) {
    const Dataset dataset =
        load_dataset_entry(workspace, fmt::format("folder: {{path: {}}}", path));
    CHECK(dataset.fingerprint == expected);
    CHECK(dataset.skipped_files.size() == 5);
    CHECK(dataset.classes == std::vector<std::string>{"Zoë K", "b"});
    CHECK(dataset.sample_metadata[2].name.ends_with("/10.pgm"));
  }
  workspace.write("truncated.zip", workspace.read("a.zip").substr(0, 900));
  CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: truncated.zip}"), "truncated.zip");
}

TEST_CASE("An archive that exceeds the extracted size limit is rejected before extraction") {
  const Workspace workspace;
  workspace.run_tool({"truncate", "--size=5G", "huge.pgm"});
  workspace.run_tool({"tar", "--sparse", "-cf", "huge.tar", "huge.pgm"});
  CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: huge.tar}"),
                 "extracted archive exceeds the limit");
}

TEST_CASE("Invalid or ambiguous image directories are rejected") {
  const Workspace workspace;
  write_two_classes(workspace);
  SECTION("Sizes differ") {
    workspace.write("faces/b/9.pgm", encode_pgm(make_smooth_image(1, 12, 16)));
    CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: faces}"),
                   "2.pgm is 16x12, but b/9.pgm is 12x16. Add 'resize");
    CHECK(load_dataset_entry(workspace, "folder: {path: faces, resize: 8x8}").size() == 6);
  }
  SECTION("An empty image") {
    workspace.write("faces/b/9.pgm", "");
    CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: faces}"),
                   "b/9.pgm: cannot read this image: the file is empty");
  }
  SECTION("Nested directories") {
    workspace.write("faces/b/old/1.pgm", encode_pgm(make_smooth_image(1)));
    CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: faces}"),
                   "more than one directory deep");
  }
  SECTION("An ambiguous file name") {
    workspace.write("flat/Ann_Lee_1.pgm", encode_pgm(make_smooth_image(1)));
    CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: flat, pattern: '{class}_{shot}'}"),
                   "could be 'Ann' or 'Ann_Lee'");
    CHECK_CONTAINS(get_dataset_error(workspace, "folder: {path: flat}"), "only one class");
  }
}

TEST_CASE("Invalid or ambiguous tables are rejected with the row and column") {
  const Workspace workspace;
  for (const auto& [text, message] : std::vector<std::pair<const char*, const char*>>{
           {"a,b,class\n1,2,x\n\n3,,y\n", "t.csv: row 4, column 2 (b): the value is missing"},
           {"a,b,class\n1,NaN,x\n3,4,y\n", "row 2, column 2 (b): 'NaN'"},
           {"a,b,class\n1,2,x\n3,tall,y\n", "'tall' is not a finite number"},
           {"a,b,class\n1,2,x\n3,4,\n", "the class is missing"},
           {"a,b,class\n1,2,x\n3,4\n5,6,y\n", "row 3 has 2 cells"},
           {"a;class\n1,234;x\n2,500;y\n", "could be 1234 or 1.234"},
           {"a;b;class\n1,5;2.5;x\n2;3;y\n", "'2.5' is not"},
           {"a,b,class\n1,2,\"x\n3,4,y\n", "quote"},
           {"a,b,kind\n1,2,x\n3,4,y\n", "class_column"}}) {
    workspace.write("t.csv", text);
    CHECK_CONTAINS(get_dataset_error(workspace, "table: {path: t.csv}"), message);
  }
}

TEST_CASE("The list reader loads the same dataset as the folder reader") {
  const Workspace workspace;
  const Key expected = write_two_classes(workspace);
  std::string opencv;
  std::string sheet = "Label,Session,File\r\n";
  for (const Index i : {5, 0, 3, 1, 4, 2}) {
    opencv +=
        fmt::format("{}.pgm;{}\n", workspace.path("faces/" + get_face_name(i)).string(), i / 3);
    sheet += fmt::format("{},{},\"faces\\{}.pgm\"\r\n", i / 3, i % 3,
                         boost::replace_all_copy(get_face_name(i), "/", "\\"));
  }
  workspace.write("opencv.txt", opencv);
  workspace.write("sheet.csv", sheet);
  workspace.run_tool({"tar", "cf", "faces.tar", "faces"});
  CHECK(load_dataset_entry(workspace, "list: {path: opencv.txt}").fingerprint == expected);
  CHECK(load_dataset_entry(workspace, "list: {path: sheet.csv, root: faces.tar}").fingerprint ==
        expected);
  CHECK(load_dataset_entry(workspace, "list: {path: sheet.csv, where: {session: [0, 1]}}").size() ==
        4);
  workspace.write("opencv.txt", opencv + "missing.pgm;1\n");
  CHECK_CONTAINS(get_dataset_error(workspace, "list: {path: opencv.txt}"),
                 "row 7, column 1: there is no file");
}

TEST_CASE("NumPy and MATLAB arrays load in the correct orientation for any layout") {
  const Workspace workspace;
  const Key expected = write_two_classes(workspace);
  arma::mat by_row(192, 6);
  arma::mat by_column(192, 6);
  for (Index i = 0; i < 6; ++i) {
    by_row.col(i) = arma::conv_to<arma::vec>::from(arma::vectorise(make_smooth_image(i).pixels));
    by_column.col(i) =
        arma::conv_to<arma::vec>::from(arma::vectorise(make_smooth_image(i).pixels.t()));
  }
  const auto to_bytes = [](const arma::mat& values) {
    const auto narrow = arma::conv_to<arma::uchar_mat>::from(values);
    return std::string(narrow.begin(), narrow.end());
  };
  workspace.write("y.npy", encode_npy(">i2", "6,", std::string("\0\1\0\1\0\1\1\0\1\0\1\0", 12)));
  for (const std::string& x :
       {encode_npy("|u1", "6, 12, 16", to_bytes(by_row)),
        encode_npy("|u1", "6, 192", to_bytes(by_row)),
        encode_npy("|u1", "6, 12, 16", to_bytes(by_column.t()), true),
        encode_npy("<f8", "6, 12, 16, 1",
                   std::string(reinterpret_cast<char*>(by_row.memptr()), 8UL * 6 * 192))}) {
    workspace.write("x.npy", x);
    CHECK(load_dataset_entry(workspace, "npy: {path: x.npy, labels: y.npy}").fingerprint ==
          expected);
  }
  workspace.write("y.npy", encode_npy("|S2", "6,", std::string("a\0a\0a\0bbbbbb", 12)));
  workspace.run_tool({"cmake", "-E", "tar", "cf", "both.npz", "--format=zip", "x.npy", "y.npy"});
  CHECK(load_dataset_entry(workspace, "npy: {path: both.npz}").classes ==
        std::vector<std::string>{"a", "bb"});
  workspace.write("y.npy", encode_npy("|O", "6,", "pickle"));
  CHECK_CONTAINS(get_dataset_error(workspace, "npy: {path: x.npy, labels: y.npy}"), "never loaded");

  struct Variable {
    const char* name;
    std::vector<std::size_t> shape;
    arma::mat values;
  };
  const auto write_mat = [&](mat_ft version, const std::vector<Variable>& variables) {
    mat_t* file = Mat_CreateVer(workspace.path("d.mat").c_str(), nullptr, version);
    for (Variable copy : variables) {
      matvar_t* variable =
          Mat_VarCreate(copy.name, MAT_C_DOUBLE, MAT_T_DOUBLE, static_cast<int>(copy.shape.size()),
                        copy.shape.data(), copy.values.memptr(), 0);
      Mat_VarWrite(file, variable, MAT_COMPRESSION_ZLIB);
      Mat_VarFree(variable);
    }
    Mat_Close(file);
  };
  const Variable labels{"gnd", {6, 1}, {1, 1, 1, 2, 2, 2}};
  for (const mat_ft version : {MAT_FT_MAT73, MAT_FT_MAT5}) {
    for (const Variable& samples :
         {Variable{"fea", {6, 192}, by_column.t()}, Variable{"X", {192, 6}, by_column},
          Variable{"x", {12, 16, 6}, by_column}}) {
      write_mat(version, {samples, labels});
      CHECK(load_dataset_entry(workspace, "mat: {path: d.mat}").fingerprint == expected);
    }
  }
  workspace.write("truncated.mat", workspace.read("d.mat").substr(0, 700));
  CHECK_CONTAINS(get_dataset_error(workspace, "mat: {path: truncated.mat}"), "truncated.mat");
  write_mat(MAT_FT_MAT5, {{"X", {6, 256}, Random(1).normal(6, 256)}, labels});
  CHECK_FALSE(load_dataset_entry(workspace, "mat: {path: d.mat}").samples->format().is_image);
  write_mat(MAT_FT_MAT5, {{"X", {2, 3}, arma::eye(2, 3)}});
  mat_t* file = Mat_Open(workspace.path("d.mat").c_str(), MAT_ACC_RDWR);
  std::string characters = "ZAonën";  // Two rows, in column-major order.
  std::array<std::size_t, 2> shape = {2, 3};
  matvar_t* names =
      Mat_VarCreate("y", MAT_C_CHAR, MAT_T_UTF8, 2, shape.data(), characters.data(), 0);
  Mat_VarWrite(file, names, MAT_COMPRESSION_NONE);
  Mat_VarFree(names);
  Mat_Close(file);
  CHECK(load_dataset_entry(workspace, "mat: {path: d.mat}").classes ==
        std::vector<std::string>{"Ann", "Zoë"});
  write_mat(MAT_FT_MAT5, {{"X", {6, 6}, arma::eye(6, 6)}, labels});
  CHECK_CONTAINS(get_dataset_error(workspace, "mat: {path: d.mat}"), "samples_along");
  write_mat(MAT_FT_MAT5, {{"A", {192, 6}, by_column}, {"B", {192, 6}, by_row}, labels});
  CHECK_CONTAINS(get_dataset_error(workspace, "mat: {path: d.mat}"), "A (192x6), B (192x6)");
  CHECK(load_dataset_entry(workspace, "mat: {path: d.mat, samples: A}").fingerprint == expected);
}

TEST_CASE("The AR card reads synthetic files in both layouts") {
  const Workspace workspace;
  workspace.write("one.pgm", encode_pgm(make_smooth_image(1, 120, 165)));
  workspace.run_tool({"gm", "convert", "one.pgm", "one.bmp"});
  for (int shot = 1; shot <= 26; ++shot) {
    for (const char* person : {"M-001", "W-001"})
      workspace.write(fmt::format("ar/{}-{:02}.bmp", person, shot), workspace.read("one.bmp"));
  }
  const Dataset cropped = load_dataset_entry(workspace, "ar: {where: {occlusion: none}}");
  CHECK(cropped.describe() == "28 images of 120x165 in 2 classes");
  CHECK(
      extract_attribute(load_dataset_entry(workspace, "ar: {where: {occlusion: scarf, session: 2}}")
                            .sample_metadata,
                        "shot")
          .values == std::vector<std::string>{"24", "25", "26"});
  const std::string experiment = FACELAB_SOURCE_DIR "/experiments/common-vectors/ar.yaml";
  workspace.run_tool({get_program_path(), "check", experiment, "--data-dir", "."});

  constexpr std::size_t kPlaneSize = 768UL * 576;
  for (const char* name : {"m-001-1", "w-001-14"}) {
    workspace.write(fmt::format("raw/dbf1/{}.raw", name),
                    std::string(kPlaneSize, 100) + std::string(2 * kPlaneSize, 0));
  }
  const Dataset raw = load_dataset_entry(workspace, "ar: {path: raw}");
  CHECK(raw.classes == std::vector<std::string>{"m-001", "w-001"});
  CHECK(has_pixels(raw.samples->image(1), arma::fmat(768, 576, arma::fill::value(30))));
}

TEST_CASE("A user-defined card names a dataset and derives attributes") {
  const Workspace workspace;
  write_two_classes(workspace);
  workspace.write("cards/lab.yaml", R"(
title: Our lab
reader: {folder: {path: ../faces, pattern: '{class}/{shot}'}}
attributes: {day: {from: '{shot}', values: {monday: [2, 9], friday: 10}}})");
  CHECK(load_dataset_entry(workspace, "lab: {where: {day: monday}}").size() == 4);
  CHECK(load_dataset_entry(workspace, "cards/lab.yaml").size() == 6);
  CHECK_CONTAINS(workspace.run_facelab({"datasets", "--data-dir", "."}).output, "Our lab");
  CHECK_CONTAINS(workspace.run_facelab({"datasets", "lab", "--data-dir", "."}).output,
                 "friday, monday");
}

TEST_CASE("Alignment maps the eyes to fixed coordinates") {
  const Workspace workspace;
  const std::vector<std::array<Index, 4>> eyes = {{30, 40, 50, 40}, {70, 30, 40, 55}};
  for (Index i = 0; i < 2; ++i) {
    arma::fmat pixels(100, 90);
    pixels(eyes[i][0], eyes[i][1]) = pixels(eyes[i][2], eyes[i][3]) = 5000;
    workspace.write(fmt::format("faces/{}/a.pgm", i), encode_pgm({gaussian_blur(pixels, 2)}));
  }
  workspace.write("eyes.csv", "faces/0/a.pgm;30;40;50;40\nfaces/1/a.pgm;70,0;30;40;55\n");
  workspace.write("list.csv",
                  "file,class,left_x,left_y,right_x,right_y\nfaces/0/a.pgm,0,30,40,50,40\nfaces/1/"
                  "a.pgm,1,70,30,40,55");
  const Dataset aligned = load_dataset_entry(
      workspace, "folder: {path: faces, eyes: eyes.csv, align: 41x40, eye_distance: 0.4878}");
  for (Index i = 0; i < 2; ++i) {
    const arma::fmat pixels = aligned.samples->image(i).pixels;
    CHECK(arma::fmat(pixels.head_rows(20)).index_max() == 14 * 20 + 10);
    CHECK(arma::fmat(pixels.tail_rows(20)).index_max() == 14 * 20 + 9);
  }
  CHECK(load_dataset_entry(workspace, "list: {path: list.csv, align: 41x40, eye_distance: 0.4878}")
            .fingerprint == aligned.fingerprint);
  workspace.write("eyes.csv", "faces/0/a.pgm;30;40;50;40\n");
  CHECK_CONTAINS(
      get_dataset_error(workspace, "folder: {path: faces, eyes: eyes.csv, align: 41x40}"),
      "for 1/a.pgm");
}

TEST_CASE("Columns that leak the class label never become features") {
  const Workspace workspace;
  workspace.write("t.csv", ",id,a,class\n0,7,0.5,x\n1,7,1.5,x\n0,8,2.5,y\n");
  CHECK(load_dataset_entry(workspace, "table: {path: t.csv}").samples->format().width == 1);
  workspace.write("t.csv", "a,target,label\n1,0,x\n2,1,y\n");
  CHECK_CONTAINS(get_dataset_error(workspace, "table: {path: t.csv}"),
                 "'target' would be a feature");
  workspace.write("t.csv", "1,0,3\n2,1,4\n5,1,6\n");
  CHECK_CONTAINS(get_dataset_error(workspace, "table: {path: t.csv, class_column: 0}"),
                 "from 1 to 3");
  workspace.write("t.csv", "400,410,kind\n1,2,x\n3,4,x\n5,6,y\n7,8,y\n");
  CHECK_CONTAINS(get_dataset_error(workspace, "table: {path: t.csv, class_column: 3}"),
                 "a class label or a column name");
}

TEST_CASE("The pixel order of an array is detected, and its value range is never assumed") {
  const Workspace workspace;
  arma::mat by_column(192, 4);
  for (Index i = 0; i < 4; ++i)
    by_column.col(i) =
        arma::conv_to<arma::vec>::from(arma::vectorise(make_smooth_image(i).pixels.t())) / 254;
  workspace.write(
      "x.npy", encode_npy("<f8", "4, 192",
                          std::string(reinterpret_cast<char*>(by_column.memptr()), 8UL * 4 * 192)));
  workspace.write("y.npy", encode_npy("|u1", "4,", "aabb"));
  const std::string source = "npy: {path: x.npy, labels: y.npy, size: 16x12";
  CHECK(has_pixels(
      {arma::round(254 * load_dataset_entry(workspace, source + "}").samples->image(1).pixels)},
      make_smooth_image(1).pixels));
  const std::string yaml_suffix = "}]\nmethods: none\nnoise: salt-pepper";
  CHECK_CONTAINS(workspace.run("datasets: [" + source + yaml_suffix)[0].at("reason"), "'white'");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection("datasets: [" + source + ", white: 0.5" + yaml_suffix),
      "far outside");
  CHECK(workspace.run("datasets: [" + source + ", white: 1" + yaml_suffix)[0].at("status") == "ok");
}

}  // namespace
}  // namespace facelab::test
