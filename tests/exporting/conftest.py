import shutil
import subprocess

import pytest


@pytest.fixture
def run(tmp_path):
    """Runs a command in the test's folder, and skips the test if the program is absent."""

    def run(program, *arguments, input=None, check=True):
        if not program.startswith(".") and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        done = subprocess.run(
            [program, *arguments], cwd=tmp_path, input=input, capture_output=True, timeout=300
        )
        assert not (check and done.returncode), (done.stdout[-2000:], done.stderr[:3000])
        return done

    return run
