"""Usage: peer_dlib.py IMAGES.npy FEATURES.npy. Prints the elapsed seconds, excluding startup and imports."""

import os
import sys
import time

import dlib
import numpy as np

start = time.perf_counter()
model_directory = os.environ["FACELAB_DATA"] + "/models/"
landmark_predictor = dlib.shape_predictor(model_directory + "shape_predictor_5_face_landmarks.dat")
network = dlib.face_recognition_model_v1(model_directory + "dlib_face_recognition_resnet_model_v1.dat")
features = []
for gray in np.load(sys.argv[1]):
    image = np.dstack([gray] * 3)
    features.append(network.compute_face_descriptor(image, landmark_predictor(image, dlib.rectangle(2, 22, 90, 110))))
np.save(sys.argv[2], np.array(features))
print(time.perf_counter() - start)
