"""A real ComfyUI server for the tests and benchmarks, and a small client for it."""

import asyncio
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp

from comfyui_atelier.core.files.images import read_image
from comfyui_atelier.core.imaging.pictures import from_image

ROOT = Path(__file__).parents[2]


def host_folder():
    folder = Path(os.environ.get("COMFYUI_DIR", ROOT / ".host" / "ComfyUI"))
    assert (folder / "main.py").exists(), "ComfyUI is missing: run `python run.py test`, or set COMFYUI_DIR"
    return folder


class Failed(Exception):
    """A node's error, or the server's refusal of a workflow."""


class Server:
    FLAGS = "--cpu"
    PATIENCE = 100  # seconds for a job

    def __init__(self, base, pack=ROOT, name="atelier", environment=None, obey_permissions=False, plug_in=None):
        self.base, self.input, self.output = base, base / "input", base / "output"
        self._environment = {**os.environ, **(environment or {})}
        # Root writes to read-only folders unless it gives up that power.
        as_root = obey_permissions and hasattr(os, "geteuid") and os.geteuid() == 0
        self._prefix = ["setpriv", "--bounding-set=-dac_override"] if as_root else []
        for folder in ("custom_nodes", "input", "output", "elsewhere/cuttings", "elsewhere/models"):
            (base / folder).mkdir(parents=True, exist_ok=True)
        if pack:
            (base / "custom_nodes" / name).symlink_to(pack, target_is_directory=True)
        if plug_in:
            shutil.copy(plug_in, base / "custom_nodes")
        paths = {"base_path": str(base / "elsewhere"), "atelier_patches": "cuttings", "atelier_models": "models"}
        (base / "paths.yaml").write_text(json.dumps({"tests": paths}))
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        options = f"{self.FLAGS} --listen 127.0.0.1 --port {self.port} --disable-api-nodes"
        options += " --database-url sqlite:///:memory:"
        folders = ["--base-directory", self.base, "--extra-model-paths-config", self.base / "paths.yaml"]
        with (self.base / "log.txt").open("w") as log:
            command = [*self._prefix, sys.executable, "main.py", *options.split(), *folders]
            self.process = subprocess.Popen(command, cwd=host_folder(), stdout=log, stderr=log, env=self._environment)
        for _ in range(900):
            assert self.process.poll() is None, self.log
            try:
                self.get("/queue")
                return self
            except OSError:
                time.sleep(0.2)
        self.__exit__()
        raise TimeoutError(self.log)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()

    @property
    def log(self):
        return (self.base / "log.txt").read_text(errors="replace")

    def request(self, path, data=None):
        body = None if data is None else json.dumps(data).encode()
        try:
            with urllib.request.urlopen(self.url + path, body, timeout=60) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            raise Failed(error.read().decode()) from None

    def get(self, path):
        return json.loads(self.request(path))

    def queue(self, **nodes):
        """Each node is `name=(class, inputs)`, and a link is `[name, output]`."""
        prompt = {name: {"class_type": kind, "inputs": inputs} for name, (kind, inputs) in nodes.items()}
        answer = json.loads(self.request("/prompt", {"prompt": prompt}))
        if answer["node_errors"]:
            raise Failed(json.dumps(answer["node_errors"]))
        return answer["prompt_id"]

    def queue_and_watch(self, until, **nodes):
        """Queue a graph, and take the server's messages as a client does, `until(message)`."""

        async def watch():
            async with aiohttp.ClientSession() as session, session.ws_connect(f"{self.url}/ws") as client:
                await client.receive()  # the greeting
                prompt = self.queue(**nodes)
                while not until((await client.receive(timeout=100)).data):
                    pass
            return prompt

        with ThreadPoolExecutor(1) as aside:  # Playwright may have an event loop running in this thread
            return aside.submit(asyncio.run, watch()).result()

    def history(self, prompt, seconds=None):
        deadline = time.monotonic() + (seconds or self.PATIENCE)
        while not (found := self.get(f"/history/{prompt}")):
            assert time.monotonic() < deadline, self.log[-600:]
            time.sleep(0.05)
        return found[prompt]

    def outputs(self, prompt):
        history = self.history(prompt)
        for kind, message in history["status"]["messages"]:
            if kind in ("execution_error", "execution_interrupted"):
                raise Failed(f"{message.get('exception_type', 'interrupted')}: {message.get('exception_message')}")
        return history["outputs"]

    def run(self, **nodes):
        return self.outputs(self.queue(**nodes))

    def pictures(self, output):
        files = (self.request("/view?" + urllib.parse.urlencode(image)) for image in output["images"])
        return [from_image(read_image(io.BytesIO(file))) for file in files]

    def show(self, link, **nodes):
        """Run a graph, and give the pictures at one link."""
        return self.pictures(self.run(**nodes, shown=("PreviewImage", {"images": link}))["shown"])
