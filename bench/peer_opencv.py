"""The OpenCV baseline: its three face recognizers, on raw pixels. They are refitted for every split."""

import cv2
import numpy as np
import yaml

from workload import Noise, Row, Split, SplitEvaluator, get_workload_path, run_baseline

DIMENSIONS = 50


def create_recognizer(method: str) -> cv2.face.FaceRecognizer:
    if method == "eigenfaces":
        return cv2.face.EigenFaceRecognizer.create(DIMENSIONS)
    return cv2.face.FisherFaceRecognizer.create() if method == "fisherfaces" else cv2.face.LBPHFaceRecognizer.create()


def create_evaluator(images: np.ndarray, labels: np.ndarray, noises: list[Noise]) -> SplitEvaluator:
    [[method]] = yaml.safe_load(get_workload_path().read_text())["methods"]

    def evaluate_split(split: Split) -> list[Row]:
        recognizer = create_recognizer(method)
        recognizer.train(list(images[split.train]), labels[split.train].astype(np.int32))
        predictions = [recognizer.predict(image)[0] for image in images[split.test]]
        return [
            (
                split.per_class,
                noises[0],
                method,
                float(np.mean(predictions == labels[split.test])),
            )
        ]

    return evaluate_split


if __name__ == "__main__":
    run_baseline(create_evaluator)
