"""ONNX Runtime, set up to stay offline and to leave threads to the caller."""

import importlib
import os
from types import ModuleType

# Its wheels otherwise upload usage events, and it reads this only while it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Networks this small gain more from one picture a thread than from threads of their own.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A memory plan is kept for every input shape, and pictures come in many.
    options.enable_mem_pattern = False
    # A graph may name files for its weights, outside the checksum, so seek them where none can be.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], enable_fallback=False
    )


def quantisation_tools() -> ModuleType:
    return importlib.import_module("onnxruntime.quantization")
