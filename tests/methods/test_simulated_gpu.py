import subprocess
import sys
from pathlib import Path

import pytest
from torch.utils import backend_registration

from tests.support import REPOSITORY


@pytest.mark.skipif(
    not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this torch has no back ends in Python",
)
def test_every_method_and_feature_runs_on_a_simulated_gpu():
    file = Path(__file__).with_name("on_a_simulated_gpu.py")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", file]
    ended = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
