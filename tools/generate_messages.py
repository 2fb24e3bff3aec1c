"""Build tf2_msgs and ackermann_msgs into the running environment: PyPI has no wheels of them.

Their sources are written to a temporary folder, because a second package.xml in this tree would
shadow the real packages in a user's workspace. Only the messages that we use are built.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

PREFIX = Path(sys.prefix)
DRIVE_FIELDS = ("steering_angle", "steering_angle_velocity", "speed", "acceleration", "jerk")
PACKAGES = {
    "tf2_msgs": ("geometry_msgs", {"TFMessage": "geometry_msgs/TransformStamped[] transforms\n"}),
    "ackermann_msgs": (
        "std_msgs",
        {
            "AckermannDrive": "".join(f"float32 {name}\n" for name in DRIVE_FIELDS),
            "AckermannDriveStamped": "std_msgs/Header header\nAckermannDrive drive\n",
        },
    ),
}

MANIFEST = """<?xml version="1.0"?>
<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>The messages of {name} that mobile_dynamics uses</description>
  <maintainer email="maintainers@mobile-dynamics.example">mobile_dynamics maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>{dependency}</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project({name})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package({dependency} REQUIRED)
rosidl_generate_interfaces({name} {files} DEPENDENCIES {dependency})
ament_package()
"""


def point_wheels_at_our_headers() -> None:
    """The wheels' CMake files name the headers of the machine that built them."""
    headers = {
        r"/opt/python/[^/]+/include/python[\d.]+": sysconfig.get_paths()["include"],
        r"/opt/python/[^;\"]+/numpy/_?core/include": np.get_include(),
    }
    for path in PREFIX.glob("share/*/cmake/*.cmake"):
        before = after = path.read_text("utf-8")
        for pattern, folder in headers.items():
            after = re.sub(pattern, folder, after)
        if after != before:
            path.unlink()  # An installer may have hard-linked the file to its cache.
            path.write_text(after, "utf-8")


def write_sources(folder: Path, name: str, dependency: str, messages: dict[str, str]) -> None:
    (folder / "msg").mkdir()
    for message, fields in messages.items():
        (folder / "msg" / f"{message}.msg").write_text(fields)
    files = " ".join(f"msg/{message}.msg" for message in messages)
    for file, template in (("package.xml", MANIFEST), ("CMakeLists.txt", CMAKE_LISTS)):
        (folder / file).write_text(template.format(name=name, dependency=dependency, files=files))


def build(folder: Path) -> None:
    """Build and install a CMake package, showing the output only if that fails."""
    environment = {
        **os.environ,
        "AMENT_PREFIX_PATH": str(PREFIX),
        "CMAKE_PREFIX_PATH": str(PREFIX),
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "MAKEFLAGS": "",
    }
    options = [f"-DCMAKE_INSTALL_PREFIX={PREFIX}", f"-DPython3_EXECUTABLE={sys.executable}"]
    for command in (
        ["cmake", "-S", ".", "-B", "build", "-DBUILD_TESTING=OFF", *options],
        ["cmake", "--build", "build", "--target", "install", "-j", str(os.cpu_count() or 1)],
    ):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}\nerror: the build failed; it needs g++ and make")


def main() -> None:
    if sys.prefix == sys.base_prefix:
        sys.exit("error: run this with the Python of a virtual environment that has the ROS wheels")
    point_wheels_at_our_headers()
    for name, (dependency, messages) in PACKAGES.items():
        if find_spec(name) is None:
            print(f"generating {name}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                write_sources(Path(folder), name, dependency, messages)
                build(Path(folder))


if __name__ == "__main__":
    main()
