"""Files written by other programs. Each must load the reference data, or be rejected with a specific error."""

import gzip
import io
import struct
import unicodedata
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import yaml
from PIL import Image
from scipy.ndimage import gaussian_filter
from sklearn.datasets import dump_svmlight_file

import facelab

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 5)).round(2)
Y = np.repeat([0, 1, 2], 4)
SAMPLE_NAMES = [f"p{i}" for i in range(12)]
FRAME = pd.DataFrame(X, index=SAMPLE_NAMES, columns=[f"g{i}" for i in range(5)])
SMOOTH_FIELDS = gaussian_filter(RNG.normal(size=(12, 28, 24, 3)), (0, 2, 2, 0.7))
RGB = (128 + 100 * SMOOTH_FIELDS / np.abs(SMOOTH_FIELDS).max()).astype(np.uint8)
GRAY = RGB @ [0.299, 0.587, 0.114]


def assert_loads(reader, x=X, y=Y, tolerance=1e-12, **parameters):
    samples, classes = facelab.load(reader, **parameters)[:2]
    np.testing.assert_allclose(samples, x, atol=tolerance)
    assert [str(label).removesuffix(".0") for label in classes] == [str(label) for label in y]


def run_check(workspace, reader, expected_status=2, **parameters):
    """Runs `facelab check` on the dataset that `reader` loads with `parameters`. Returns stdout and stderr."""
    workspace.write_file("e.yaml", yaml.safe_dump({"datasets": {reader: parameters}, "methods": ["none"]}))
    result = workspace.run_facelab("check", "e.yaml", expected_status=expected_status)
    return result.stdout + result.stderr


LEAKING_COLUMNS = {
    "counter": np.arange(1001, 1013),
    "countdown": np.arange(60, 0, -5),
    "gaps": np.cumsum(RNG.integers(1, 90, 12)),
    "shuffled": RNG.permutation(12),
    "code": 2.5 - Y,
    "one_hot": (Y == 1).astype(int),
}


@pytest.mark.parametrize("name", LEAKING_COLUMNS)
def test_column_that_leaks_labels_is_reported_and_excluded(workspace, name):
    FRAME.assign(**{name: LEAKING_COLUMNS[name]}, label=Y).to_csv("t.csv", index=False)
    assert_loads("table", path="t.csv")
    assert f"'{name}'" in run_check(workspace, "table", 0, path="t.csv")
    all_columns = np.c_[X, LEAKING_COLUMNS[name]]
    assert_loads("table", all_columns, path="t.csv", keep_features=[name])
    np.savez("t.npz", x=all_columns, y=Y)
    assert_loads("npy", path="t.npz")


def test_count_features_are_not_flagged_as_leakage(workspace):
    counts = RNG.negative_binomial(2, 0.01, size=(24, 5000))
    np.savez("t.npz", x=counts, y=np.tile(Y, 2))
    assert_loads("npy", counts, np.tile(Y, 2), path="t.npz")


def test_table_reader_handles_numeric_headers_comments_and_gzip(workspace):
    pd.concat([pd.Series(Y), pd.DataFrame(X)], axis=1).to_csv("first.csv", index=False)
    assert_loads("table", path="first.csv", class_column=1)
    pd.concat([pd.DataFrame(X), pd.Series(Y)], axis=1).to_csv("last.csv.gz")
    assert_loads("table", path="last.csv.gz", class_column=7)
    for delimiter in (",", " "):
        np.savetxt(
            "t.txt",
            np.c_[X, Y],
            "%g",
            delimiter,
            header=delimiter.join("abcde") + delimiter + "class",
            footer="a, b, c, d, e, f",
        )
        assert_loads("table", path="t.txt")
    np.savetxt("unnamed.csv", np.c_[X[:, 0], X, Y], "%g", ",")
    assert "no header" in run_check(workspace, "table", path="unnamed.csv")
    assert_loads("table", path="unnamed.csv", class_column=7, attributes=[1])
    workspace.write_file("integers.csv", "0,1,2,0\n5,3,9,0\n4,4,1,1\n7,0,3,1\n")
    assert "'header: true'" in run_check(workspace, "table", path="integers.csv", class_column=4)
    Path("partial.csv.gz").write_bytes(Path("last.csv.gz").read_bytes()[:-20])
    assert "truncated" in run_check(workspace, "table", path="partial.csv.gz")


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("has_names", [False, True])
def test_table_reader_joins_separate_label_file(workspace, transposed, has_names):
    (FRAME.T if transposed else FRAME).to_csv("x.csv", index=has_names, header=has_names)
    for header in (False, True):
        pd.Series(Y).to_csv("y.csv", index=False, header=header)
        assert_loads("table", path="x.csv", labels="y.csv")
    np.savetxt("y.csv", Y)
    assert_loads("table", path="x.csv", labels="y.csv")
    text_labels = np.array(["not ill", "ill", "very ill"])[Y]
    labels = pd.Series(text_labels, index=SAMPLE_NAMES, name="state")
    for header in (False, True):
        (labels[::-1] if has_names else labels).to_csv("y.csv", index=has_names, header=header)
        assert_loads("table", y=text_labels, path="x.csv", labels="y.csv")
    labels[1:].to_csv("y.csv", index=has_names)
    assert ("'p0'" if has_names else "labels") in run_check(workspace, "table", path="x.csv", labels="y.csv")


@pytest.mark.parametrize("has_index", [False, True])
@pytest.mark.parametrize("id_column", ["id", "patient"])
def test_numeric_id_column_takes_precedence_over_row_index(workspace, has_index, id_column):
    ids = np.random.default_rng(3).permutation(12) + 1
    pd.concat([pd.Series(ids, name="id"), FRAME.reset_index(drop=True)], axis=1).to_csv("x.csv", index=has_index)
    labels = pd.DataFrame({id_column: ids.astype(float), "class": Y}).sort_values(id_column, ascending=False)
    labels.reset_index(drop=True).to_csv("y.csv")
    assert_loads("table", path="x.csv", labels="y.csv")


def test_nonuniform_wavelengths_are_parsed_as_feature_names(workspace):
    x = np.c_[X, X[::-1]]
    spectra = pd.DataFrame(x, index=SAMPLE_NAMES, columns=np.geomspace(400, 700, 10).round(1))
    spectra.to_csv("x.csv", index=False)
    pd.Series(Y).to_csv("y.csv", index=False)
    assert_loads("table", x, path="x.csv", labels="y.csv")
    spectra.T.to_csv("x.csv", index_label="nm")
    assert_loads("table", x, path="x.csv", labels="y.csv", samples_along="last")
    pd.Series(Y, index=SAMPLE_NAMES)[::-1].to_csv("y.csv")
    assert_loads("table", x, path="x.csv", labels="y.csv")


def test_table_with_features_in_rows_requires_samples_along_last(workspace):
    text_labels = np.array(["ash", "elm", "oak"])[Y]
    pd.DataFrame(X.T, index=["a", "b", "b", "c", "d"], columns=text_labels).to_csv("t.csv", index_label="gene")
    assert "samples_along: last" in run_check(workspace, "table", path="t.csv")
    assert_loads("table", y=text_labels, path="t.csv", samples_along="last")


def test_space_separated_pixels_in_one_field_load_as_image(workspace):
    pixels = RNG.integers(100, 256, (12, 4, 4))
    fields = [" ".join(map(str, image.flat)) for image in pixels]
    pd.DataFrame({"emotion": Y, "pixels": fields, "Usage": "Training"}).to_csv("t.csv", index=False)
    assert_loads("table", pixels, path="t.csv", class_column="emotion", where={"Usage": "Training"})
    pd.DataFrame({"class": Y, "rgb": [field[:11] for field in fields]}).to_csv("t.csv", index=False)
    assert "one number or 3" in run_check(workspace, "table", path="t.csv")


def test_libsvm_arff_and_idx_files_load(workspace):
    sparse = np.where(np.abs(X) > 0.4, X, 0)
    for zero_based in (False, True):
        dump_svmlight_file(sparse, Y, "t.txt", zero_based=zero_based, comment="made up")
        assert_loads("libsvm", sparse, path="t.txt")
    assert "'libsvm'" in run_check(workspace, "table", path="t.txt")

    header = (
        "% made up\n@RELATION t\n"
        + "".join(f"@attribute 'g {i}' REAL\n" for i in range(5))
        + "@attribute kind {0, 1,'2'}\n@DATA\n"
    )
    workspace.write_file(
        "t.arff", header + "".join(", ".join(map(str, [*x, y])) + "\r\n" for x, y in zip(sparse, Y, strict=True))
    )
    assert_loads("arff", sparse, path="t.arff")
    assert "'arff'" in run_check(workspace, "table", path="t.arff")
    rows = [
        ",".join(f"{i} {value}" for i, value in enumerate([*x, y]) if value) for x, y in zip(sparse, Y, strict=True)
    ]
    workspace.write_file("t.arff", header + "".join("{" + row + "}\n" for row in rows))
    assert_loads("arff", sparse, path="t.arff")

    Path("a-labels-idx1-ubyte").write_bytes(struct.pack(">HBBI", 0, 8, 1, 12) + Y.astype("u1").tobytes())
    Path("a-images-idx3-ubyte").write_bytes(struct.pack(">HBB3I", 0, 8, 3, 12, 28, 24) + RGB[..., 0].tobytes())
    assert_loads("idx", RGB[..., 0], path=".", where={"part": "a"})
    Path("x.gz").write_bytes(gzip.compress(struct.pack(">HBB2I", 0, 14, 2, 12, 5) + X.astype(">f8").tobytes()))
    assert_loads("idx", path="x.gz", labels="a-labels-idx1-ubyte")


def test_oversized_input_is_rejected(workspace):
    workspace.write_file("t.txt", "1 900000000:1\n")
    assert "limit" in run_check(workspace, "libsvm", path="t.txt")
    workspace.write_file("t.arff", "@attribute a real\n" * 20000 + "@data\n" + "{}\n" * 20000)
    assert "limit" in run_check(workspace, "arff", path="t.arff")
    Path("t.gz").write_bytes(gzip.compress(bytes(1 << 24)) * 65)
    assert "limit" in run_check(workspace, "idx", path="t.gz", labels="t.gz")


def encode_matlab_object(name, class_name, compressed):
    """Returns a MAT-file element for the variable `name`, an opaque MCOS object of the class `class_name`."""

    def encode_element(type_code, data):
        return struct.pack("<II", type_code, len(data)) + data + bytes(-len(data) % 8)

    name_elements = b"".join(encode_element(1, text.encode()) for text in (name, "MCOS", class_name))
    matrix_element = encode_element(
        14, encode_element(6, struct.pack("<II", 17, 0)) + name_elements + encode_element(14, b"")
    )
    deflated = zlib.compress(matrix_element)
    return struct.pack("<II", 15, len(deflated)) + deflated if compressed else matrix_element


@pytest.mark.parametrize("compressed", [False, True])
def test_unreadable_variable_that_may_hold_labels_is_not_skipped(workspace, compressed):
    def write_mat_file(arrays, name, class_name):
        scipy.io.savemat("t.mat", arrays, do_compression=compressed)
        content = Path("t.mat").read_bytes()
        Path("t.mat").write_bytes(content[:128] + encode_matlab_object(name, class_name, compressed) + content[128:])

    write_mat_file({"x": X, "session": Y}, "who", "categorical")
    assert "categorical" in run_check(workspace, "mat", path="t.mat")
    assert_loads("mat", path="t.mat", labels="session")
    write_mat_file({"x": X, "y": Y}, "note", "string")
    assert "classes from 'y'" in run_check(workspace, "mat", 0, path="t.mat")
    write_mat_file({}, "all", "table")
    assert "table2array" in run_check(workspace, "mat", path="t.mat")
    np.savez("t.npz", x=X, session=Y, who=np.array(SAMPLE_NAMES, dtype=object))
    assert "'who' might be the labels" in run_check(workspace, "npy", path="t.npz")


def test_nan_in_array_is_reported_with_its_position(workspace):
    x = RNG.normal(size=(12, 300))
    x[2, 7] = np.nan
    np.savez("t.npz", x=x, y=Y)
    assert "sample 3, feature 8" in run_check(workspace, "npy", path="t.npz")


def test_class_column_selects_labels_from_matrix(workspace):
    scipy.io.savemat("t.mat", {"data": np.c_[Y, X]})
    assert "class_column: 1" in run_check(workspace, "mat", path="t.mat")
    assert_loads("mat", path="t.mat", class_column=1)
    np.save("t.npy", np.c_[X, Y].T.copy())
    assert_loads("npy", path="t.npy", class_column=6, samples_along="last")


@pytest.mark.parametrize("is_channels_first", [False, True])
def test_color_arrays_are_converted_to_grayscale(workspace, is_channels_first):
    images = RGB.transpose(0, 3, 1, 2) if is_channels_first else RGB
    for x, size_option in ((images, {}), (images.reshape(12, -1), {}), (images.reshape(12, -1), {"size": "24x28"})):
        np.savez("t.npz", x=x, y=Y)
        assert_loads("npy", GRAY, tolerance=0.51, path="t.npz", **size_option)


@pytest.mark.parametrize(("pixels", "white"), [(RGB[..., 0] // 8, 255), (RGB[..., 0] > 128, 1)])
def test_white_level_depends_on_dtype(workspace, pixels, white):
    np.savez("t.npz", x=pixels, y=Y)
    experiment = {"datasets": {"npy": {"path": "t.npz"}}, "protocol": {"holdout": {"repeats": 1}}, "methods": ["none"]}
    workspace.run_experiment(
        {**experiment, "noise": [{"salt-pepper": {"probability": 1}}], "report": {"export": ["features"]}}
    )
    assert set(workspace.read_array("test_features").flat) == {0, white}


def save_images(save_image, class_directories=("0", "1", "2")):
    for i, y in enumerate(Y):
        Path("photos", class_directories[y]).mkdir(parents=True, exist_ok=True)
        save_image(Image.fromarray(RGB[i]), f"photos/{class_directories[y]}/{i}")


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
def test_exif_orientation_is_applied_in_every_format(workspace, suffix):
    exif = Image.Exif()
    exif[274] = 6
    options = {"quality": 100} if suffix == ".jpg" else {}
    save_images(lambda image, name: image.rotate(90, expand=True).save(name + suffix, exif=exif, **options))
    assert_loads("folder", GRAY, tolerance=3, path="photos")


@pytest.mark.parametrize("mode", ["LAB", "YCbCr", "CMYK"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_non_rgb_tiff_is_converted_to_grayscale(workspace, mode, compression):
    save_images(lambda image, name: image.convert(mode).save(name + ".tif", compression=compression))
    assert_loads("folder", GRAY, tolerance=3, path="photos")


def test_padded_jpeg_loads_and_unreadable_images_report_cause(workspace):
    def save_padded(image, name):
        image.save(file := io.BytesIO(), "JPEG", quality=100)
        Path(name + ".jpg").write_bytes(file.getvalue().replace(b"\xff\xdb", b"\0\0\xff\xdb", 1))

    save_images(save_padded)
    assert_loads("folder", GRAY, tolerance=3, path="photos")
    first_file = Path("photos/0/0.jpg")
    for content, message in (
        (first_file.read_bytes()[:-90], "truncated"),
        (b"II+\0" + bytes(40), "BigTIFF"),
        (b"P5 1 1 255 a" * 2, "several images"),
    ):
        first_file.write_bytes(content)
        assert message in run_check(workspace, "folder", path="photos")


def test_nfd_names_windows_paths_and_zip_encodings_are_normalized(workspace):
    classes = ["blåt", "grün", "rosé"]
    save_images(lambda image, name: image.save(name + ".png"), [unicodedata.normalize("NFD", name) for name in classes])
    expected = {"x": GRAY, "y": np.array(classes)[Y], "tolerance": 0.51}
    assert_loads("folder", **expected, path="photos", where={"class": classes})
    workspace.write_file(
        "list.txt", "".join(f"E:\\old\\photos\\{classes[y]}\\{i}.png;{classes[y]}\n" for i, y in enumerate(Y))
    )
    assert_loads("list", **expected, path="list.txt", root="photos")

    with zipfile.ZipFile("t.zip", "w") as archive:
        for i, y in enumerate(Y):
            archive.write(next(Path("photos").glob(f"*/{i}.png")), f"class{y}.../{i}.png")
    for encoding in ("cp437", "utf-8"):
        content = Path("t.zip").read_bytes()
        for y, name in enumerate(classes):
            content = content.replace(b"class%d..." % y, name.encode(encoding).ljust(9, b"_"))
        Path("named.zip").write_bytes(content)
        assert {name.strip("_") for name in facelab.load("folder", path="named.zip")[1]} == set(classes)


def test_train_and_test_directories_are_rejected_as_classes(workspace):
    save_images(lambda image, name: image.save(name + ".png"), ["Train", "Train", "test"])
    assert "not classes" in run_check(workspace, "folder", path="photos")
