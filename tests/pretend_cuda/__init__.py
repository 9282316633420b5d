"""A pretend CUDA GPU for a CPU build of torch. Import `pretend_cuda.gpu` before torch, in a process of its own.

It finds mixed devices, wrong precision, waits on the host and wasted memory. It says nothing of real kernels or speed.
"""

import shutil
import subprocess
import sys
import tempfile
from ctypes import CDLL
from importlib.util import find_spec
from pathlib import Path

TORCH = Path(find_spec("torch").origin).parent


def obstacle():
    """Why it cannot run on this machine, if it cannot."""
    if sys.platform != "linux" or not shutil.which("g++"):
        return "the pretend GPU needs Linux and g++"
    if (TORCH / "lib" / "libtorch_cuda.so").exists() or (TORCH / "lib" / "libtorch_hip.so").exists():
        return "the pretend GPU needs a CPU build of torch"
    return None


def load_shim():
    """Compiles and loads shim.cpp, which makes torch believe in a CUDA device."""
    assert "torch" not in sys.modules, "torch asks for its CUDA hooks once, on import"
    compiler = ["g++", "-std=c++20", "-shared", "-fPIC", Path(__file__).with_name("shim.cpp"), f"-I{TORCH}/include"]
    libraries = [f"-L{TORCH}/lib", "-lc10", "-ltorch_cpu", f"-Wl,-rpath,{TORCH}/lib"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*compiler, *libraries, "-o", f"{folder}/shim.so"], check=True)
        return CDLL(f"{folder}/shim.so")
