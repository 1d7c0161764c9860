import pytest
from support.host_cuda import backend_for


@pytest.fixture(params=["wgsl", "cuda"])
def either(request):
    """A backend for each target's kernels, which for CUDA may be the host's compiler."""
    return backend_for(request.param)
