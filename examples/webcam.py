"""Mark the faces that the webcam sees, until Esc is pressed. It needs opencv-python."""

import cv2
import numpy as np

import mien

tracker = mien.Analyzer(channels="bgr").tracker()
camera = cv2.VideoCapture(0)
if not camera.isOpened():
    raise SystemExit("no camera can be opened")
while cv2.waitKey(1) != 27:
    has_frame, frame = camera.read()
    if not has_frame:
        break
    result = tracker.update(frame)
    cv2.imshow("Mien", cv2.cvtColor(np.asarray(result.draw(frame)), cv2.COLOR_RGB2BGR))
camera.release()
