"""A Python index, an npm registry and a conda channel on loopback, with packages of our own."""

import io
import json
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _wheel(name, source, requires="", more=()):
    info = f"{name}-1.0.dist-info"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        for path, text in dict(more).items():
            wheel.writestr(path, text)
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}"
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{info}/RECORD", "")
    return archive.getvalue()


def _tarball(files, top="package/", mode="w:gz"):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode=mode) as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(top + name)
            member.size = len(text)
            member.mode = 0o755 if text.startswith("#!") else 0o644
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.is_down = False
        self.requests = []
        self.pages = {}
        twice = _wheel("twice", "from two import TWO", "Requires-Dist: two\n")
        self._add_python("twice", "twice-1.0-py3-none-any.whl", twice)
        self._add_python("two", "two-1.0-py3-none-any.whl", _wheel("two", "TWO = 2"))
        self._add_python("unbuilt", "unbuilt-1.0.tar.gz", _tarball({"setup.py": ""}))
        scripts = {"postinstall": "touch /work/script-ran"}
        self._add_node("@our/twice", "require('two')", dependencies={"two": "1"}, scripts=scripts)
        self._add_node("two", "2")
        peers = {"peerDependencies": {"two": "1", "absent": "1"}}
        peers["peerDependenciesMeta"] = {"absent": {"optional": True}}
        self._add_node("plugin", "require('two')", **peers)
        self._add_node("preset", "require('plugin')", peerDependencies={"plugin": "1"})

    def add_wheel(self, name, source, more):
        self._add_python(name, f"{name}-1.0-py3-none-any.whl", _wheel(name, source, more=more))

    def add_conda(self, name, files):
        """Return the address of a channel that has only this package."""
        record = {"name": name, "version": "1", "build": "0", "build_number": 0, "subdir": "noarch"}
        paths = [{"_path": path, "path_type": "hardlink"} for path in files]
        info = {"info/index.json": record, "info/paths.json": {"paths_version": 1, "paths": paths}}
        files = files | {path: json.dumps(content) for path, content in info.items()}
        package = f"{name}-1-0.tar.bz2"
        self.pages[f"/conda/noarch/{package}"] = _tarball(files, "", "w:bz2")
        for subdir in ("noarch", "linux-64", "linux-aarch64"):
            listed = {package: record} if subdir == "noarch" else {}
            self.pages[f"/conda/{subdir}/repodata.json"] = json.dumps({"packages": listed}).encode()
        return f"{self.url}/conda"

    def _add_python(self, name, file, content):
        self.pages[f"/simple/{name}/"] = f'<a href="/{file}">{file}</a>'.encode()
        self.pages[f"/{file}"] = content

    def _add_node(self, name, value, **fields):
        manifest = {"name": name, "version": "1.0.0", **fields}
        files = {"package.json": json.dumps(manifest), "index.js": f"module.exports = {value}"}
        self.pages[f"/{name}.tgz"] = _tarball(files)
        version = manifest | {"dist": {"tarball": f"{self.url}/{name}.tgz"}}
        page = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        self.pages[f"/{name.replace('/', '%2f')}"] = json.dumps(page).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        page = self.server.pages.get(self.path.lower(), b"")
        status = 200 if page else 404
        self.send_response(503 if self.server.is_down else status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(page)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass
