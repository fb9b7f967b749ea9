"""Baselines for LFW. Usage: peer_lfw.py opencv|bare [COUNT]. Prints its seconds, and any accuracy.

`opencv` is the plain script: for each pair it reads, detects, aligns and embeds both images, on OpenCV's own two
threads. `bare` runs each network once for each distinct image and nothing else, on two threads of one session each.
With COUNT, the recognizer runs that many times.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

DATA_DIRECTORY = Path(os.environ["FACELAB_DATA"])
DETECTOR = str(DATA_DIRECTORY / "models/face_detection_yunet_2026may.onnx")
RECOGNIZER = str(DATA_DIRECTORY / "models/face_recognition_sface_2021dec.onnx")
THREAD_COUNT = 2


def read_pairs() -> list[tuple[Path, Path]]:
    paths = {path.stem: path for path in (DATA_DIRECTORY / "lfw").rglob("*.jpg")}
    pairs = []
    for line in (DATA_DIRECTORY / "lfw/pairs.txt").read_text().splitlines()[1:]:
        name, number, *other_name, other_number = line.split()
        pairs.append((paths[f"{name}_{int(number):04}"], paths[f"{[*other_name, name][0]}_{int(other_number):04}"]))
    return pairs


def compute_accuracy(scores: np.ndarray) -> float:
    """Returns the mean accuracy of the ten folds, each at the threshold that is best on the others."""
    folds, is_genuine = np.arange(6000) // 600, np.arange(6000) % 600 < 300
    is_correct = (scores >= np.arange(0, 1, 0.005)[:, None]) == is_genuine
    accuracies = [is_correct[is_correct[:, folds != k].sum(1).argmax(), folds == k].mean() for k in range(10)]
    return float(np.mean(accuracies))


def run_opencv() -> None:
    import cv2

    cv2.setNumThreads(THREAD_COUNT)
    start = time.perf_counter()
    detector = cv2.FaceDetectorYN.create(DETECTOR, "", (250, 250), 0.6)
    recognizer = cv2.FaceRecognizerSF.create(RECOGNIZER, "")

    def embed_image(path: Path) -> np.ndarray:
        image = np.asarray(cv2.imread(str(path)))
        faces = np.asarray(detector.detect(image)[1])
        face = faces[np.linalg.norm(faces[:, :2] + faces[:, 2:4] / 2 - 125, axis=1).argmin()]
        return np.array(recognizer.feature(recognizer.alignCrop(image, face)))

    scores = [recognizer.match(embed_image(first), embed_image(second)) for first, second in read_pairs()]
    print(time.perf_counter() - start, compute_accuracy(np.array(scores)))


def run_bare() -> None:
    import onnxruntime

    image_count = len({path for pair in read_pairs() for path in pair})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    seconds = 0.0
    recognizer_count = int(sys.argv[2]) if len(sys.argv) > 2 else image_count
    for model, side, count in [(DETECTOR, 256, image_count), (RECOGNIZER, 112, recognizer_count)]:
        session = onnxruntime.InferenceSession(model, options)
        pixels = np.random.default_rng(1).uniform(0, 255, (1, 3, side, side)).astype(np.float32)
        inputs = count * [{session.get_inputs()[0].name: pixels}]
        start = time.perf_counter()
        with ThreadPoolExecutor(THREAD_COUNT) as pool:
            sum(pool.map(lambda feed: len(session.run(None, feed)), inputs))
        seconds += time.perf_counter() - start
    print(seconds)


if __name__ == "__main__":
    {"opencv": run_opencv, "bare": run_bare}[sys.argv[1]]()
