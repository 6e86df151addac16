"""The sentence encoder, and how a model's files are found."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from clustergauge import InputError
from clustergauge.data.embeddings.sentences import sentence_encoder
from clustergauge.runtime.threads import Runner

TEXTS = ["A cat sleeps on the sofa.", "The kitten naps on a couch", "Rates rose.", "", "x " * 5000]


def test_like_texts_get_like_vectors_of_unit_length(sentence_model):
    vectors = sentence_model.encode(TEXTS, Runner(2))
    assert (vectors.shape, vectors.dtype) == ((5, 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.5 > 0.2 > vectors[0] @ vectors[2]


def test_a_vector_equals_the_one_that_sentence_transformers_gives(sentence_model):
    vectors = sentence_model.encode(["This is an example sentence"], Runner())
    assert vectors[0, :2] == pytest.approx([0.0677, 0.0635], abs=2e-4)


def test_a_vector_does_not_depend_on_the_other_texts(sentence_model):
    together = sentence_model.encode(TEXTS[:3] * 2, Runner(2))
    alone = [sentence_model.encode([text], Runner())[0] for text in TEXTS[:3]]
    assert together == pytest.approx(np.array(alone * 2), abs=1e-5)


def test_a_folder_without_a_readable_network_is_refused(sentence_model, tmp_path):
    vocabulary = {"type": "WordLevel", "vocab": {"a": 0, "?": 1}, "unk_token": "?"}
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        sentence_encoder(tmp_path)
    (tmp_path / "tokenizer.json").write_text(json.dumps({"version": "1.0", "model": vocabulary}))
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="PyTorch's files are never loaded"):
        sentence_encoder(tmp_path)
    (tmp_path / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"model\.onnx of the model .* cannot be read"):
        sentence_encoder(tmp_path)
    with pytest.raises(InputError, match="neither a folder nor a name"):
        sentence_encoder(tmp_path / "absent")


class Down(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(503)

    def log_message(self, *arguments):
        pass


@pytest.fixture(params=["silent", "down"])
def broken_hub(request):
    """The port of a hub that never answers, or only with an error."""
    if request.param == "silent":
        with socket.create_server(("127.0.0.1", 0)) as listener:
            yield listener.getsockname()[1]
        return
    with HTTPServer(("127.0.0.1", 0), Down) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_a_model_that_cannot_be_fetched_is_named(broken_hub, tmp_path):
    pytest.importorskip("huggingface_hub")
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{broken_hub}",
        "HF_HOME": str(tmp_path),
        "HF_HUB_ETAG_TIMEOUT": "1",
        "PYTHONPATH": ":".join(sys.path),
    }
    code = "from clustergauge.data.embeddings.sentences import *; sentence_encoder()"
    ran = subprocess.run(
        [sys.executable, "-c", code], env=settings, capture_output=True, text=True, timeout=60
    )
    assert "Could not fetch tokenizer.json of the model 'Xenova/all-MiniLM-L6-v2'" in ran.stderr
