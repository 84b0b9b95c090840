"""Google's MediaPipe Face Landmarker, which teaches eyelids, pose and blendshapes.

Its two networks run under LiteRT, since MediaPipe's own package reports its use.
"""

import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import RidgeCV

from mien.errors import needs_extra
from mien.geometry import Array, Crop
from mien.media.crop import cut

# It expects one and a half times the box around its points, which reach up the forehead.
CROP = Crop(192, 192, span=1.75, drop=-0.06)
# fmt: off
# Its points at the places of landmarks 36 to 47.
_EYELIDS = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
# The points that its blendshape network reads.
_EXPRESSIVE = [
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65,
    66, 67, 70, 78, 80, 81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136,
    144, 145, 146, 148, 149, 150, 152, 153, 154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172,
    173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282, 283,
    284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321, 323, 324,
    332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385,
    386, 387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, *range(468, 478),
]
BLENDSHAPES = (
    "brow_down_left", "brow_down_right", "brow_inner_up", "brow_outer_up_left",
    "brow_outer_up_right", "cheek_puff", "cheek_squint_left", "cheek_squint_right",
    "eye_blink_left", "eye_blink_right", "eye_look_down_left", "eye_look_down_right",
    "eye_look_in_left", "eye_look_in_right", "eye_look_out_left", "eye_look_out_right",
    "eye_look_up_left", "eye_look_up_right", "eye_squint_left", "eye_squint_right", "eye_wide_left",
    "eye_wide_right", "jaw_forward", "jaw_left", "jaw_open", "jaw_right", "mouth_close",
    "mouth_dimple_left", "mouth_dimple_right", "mouth_frown_left", "mouth_frown_right",
    "mouth_funnel", "mouth_left", "mouth_lower_down_left", "mouth_lower_down_right",
    "mouth_press_left", "mouth_press_right", "mouth_pucker", "mouth_right", "mouth_roll_lower",
    "mouth_roll_upper", "mouth_shrug_lower", "mouth_shrug_upper", "mouth_smile_left",
    "mouth_smile_right", "mouth_stretch_left", "mouth_stretch_right", "mouth_upper_up_left",
    "mouth_upper_up_right", "nose_sneer_left", "nose_sneer_right",
)
# fmt: on
MIRRORED_BLENDSHAPES = [
    BLENDSHAPES.index(
        name.replace("left", "right") if "left" in name else name.replace("right", "left")
    )
    for name in BLENDSHAPES
]
_PENALTIES = np.logspace(0, 5, 11)


class Landmarker:
    """One thread may use it at a time."""

    def __init__(self, task: Path) -> None:
        with needs_extra("teachers", "Asking MediaPipe"):
            from ai_edge_litert.interpreter import Interpreter
        with zipfile.ZipFile(task) as archive:
            self._networks = [
                Interpreter(model_content=archive.read(f"face_{name}.tflite"), num_threads=1)
                for name in ("landmarks_detector", "blendshapes")
            ]
        for network in self._networks:
            network.allocate_tensors()

    def describe(self, image: Image.Image, frame: Array) -> dict[str, Array]:
        """Its (478, 3) `mesh` in the pixels of `CROP`, a logit of `presence`, and `blendshapes`."""
        mesh, presence = self._run(0, np.asarray(cut(image, frame, CROP), np.float32) / 255)
        mesh = mesh.reshape(-1, 3)
        (blendshapes,) = self._run(1, mesh[_EXPRESSIVE, :2])
        # The first blendshape stands for the neutral face.
        return {"mesh": mesh, "presence": presence.ravel()[0], "blendshapes": blendshapes[1:]}

    def _run(self, index: int, values: Array) -> list[Array]:
        network = self._networks[index]
        network.set_tensor(network.get_input_details()[0]["index"], values[None])
        network.invoke()
        return [network.get_tensor(output["index"]) for output in network.get_output_details()]


def translate(meshes: Array, known_meshes: Array, known: Array) -> Array:
    """Landmarks or axes for these meshes, by a linear map from faces that have both."""

    def flat(values: Array) -> Array:
        return values.reshape(len(values), -1).astype(np.float32)

    fitted = RidgeCV(_PENALTIES).fit(flat(known_meshes), flat(known))
    return fitted.predict(flat(meshes)).reshape(-1, *known.shape[1:])


def with_its_eyelids(landmarks: Array, meshes: Array) -> Array:
    """Open each eye as far as the mesh does. The marked sets hold too few shut eyes to learn it."""
    lids = meshes[:, _EYELIDS, :2].reshape(-1, 2, 6, 2).astype(float)
    eyes = landmarks[:, 36:48].reshape(-1, 2, 6, 2).copy()
    for upper, lower in ((1, 5), (2, 4)):
        eyes[:, :, upper] = eyes[:, :, lower] + lids[:, :, upper] - lids[:, :, lower]
    return np.concatenate([landmarks[:, :36], eyes.reshape(-1, 12, 2), landmarks[:, 48:]], axis=1)
